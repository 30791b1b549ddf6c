/** The peer of the HTTP row: Express as it comes, echoing JSON. */
import express from "express";

const server = express()
  .use(express.json())
  .post("/v1/authorize", (request, response) => response.json(request.body))
  .listen(0, "127.0.0.1", () => console.log(JSON.stringify({ port: server.address().port })));
