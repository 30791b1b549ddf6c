import { expect, test } from "vitest";
import { openShop } from "./support.js";

const on = (action, resource) => ({ agent: "bot", action, resource });

test("a resource that climbs out is granted by no pattern, though its name matches", async () => {
  const grants = { free: { allow: "look", resource: ["work/**", "*/notes"] } };
  const { reason } = await openShop({ grants });
  for (const resource of ["work/a", "ann/notes"])
    expect(await reason(on("look", resource))).toBe("granted");
  for (const resource of ["../notes", "work/..\\keys", "work/%2e%2e/keys", "work/..%2fkeys"])
    expect(await reason(on("look", resource)), resource).toBe("outside_limits");
});

test("an approval is bound to the whole resource, even the query that the chain omits", async () => {
  const { tom, ask, reason } = await openShop();
  const page = (query) => on("fetch", `https://shop.example/orders?${query}`);
  await tom.approve(await ask(page("show=1")));

  expect(await reason(page("cancel=1"))).toBe("approval_required");
  expect(await reason(page("show=1"))).toBe("approved");
});
