"""Puts a function behind a Grantbook server. Set GRANTBOOK_SERVER and GRANTBOOK_TOKEN."""
import functools
import hashlib
import http.client
import inspect
import json
import os
import socket
import time
import warnings
from pathlib import Path
from urllib.parse import urlsplit


class GuardError(Exception):
    """The function did not run, or its readback did not match. `answer` is the server's."""

    def __init__(self, message, answer):
        super().__init__(message)
        self.answer = answer


def post(path, body):
    """One request, never sent twice and never redirected."""
    url = urlsplit(os.environ["GRANTBOOK_SERVER"])
    if url.scheme != "https" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ValueError("Use https: plain http would show the token to the network.")
    kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    token = "".join(os.environ["GRANTBOOK_TOKEN"].split())
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection = kind(url.netloc, timeout=90)
    try:
        text = json.dumps(body, allow_nan=False)
        connection.request("POST", f"{url.path.rstrip('/')}/v1{path}", text, headers)
        response = connection.getresponse()
        answer = json.load(response)
    finally:
        connection.close()
    if response.status != 200:
        raise OSError(f"The server answered {response.status}: {answer.get('detail')}")
    return answer


def folder_mark():
    """Lets a server that runs in this very folder read files back."""
    try:
        boot, here = Path("/proc/sys/kernel/random/boot_id"), os.stat(".")
        machine = boot.read_text().strip() if boot.exists() else socket.gethostname()
    except OSError:
        return None
    return hashlib.sha256(f"{machine} {here.st_dev} {here.st_ino}".encode()).hexdigest()


def authorize(operation, wait):
    deadline = time.monotonic() + wait
    while True:
        left = max(0, deadline - time.monotonic())
        try:
            decision = post("/authorize", {**operation, "wait": int(min(left, 50) * 1000)})
        except Exception as error:
            fault = {"verdict": "block", "reason": "ledger_fault"}
            raise GuardError(f"The gate could not be asked: {error!r}", fault) from error
        if decision["verdict"] == "allow":
            return decision["operationId"]
        if decision["verdict"] != "needs_approval" or left <= 50:
            raise GuardError(decision["message"], decision)


def finish(operation_id, **report):
    """The work is done, so a failure here must not hide its result. The lease will run out."""
    try:
        plain = json.loads(json.dumps(report, default=repr), parse_constant=str)
        return post(f"/operations/{operation_id}/finish", plain)
    except Exception as error:
        warnings.warn(f"The end of {operation_id} was not recorded: {error!r}")
        return {}


def guard(action, wait=0):
    """The function's parameters are the action's `args`. `wait`: seconds to wait for people."""

    def decorate(function):
        deferred = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
        if any(test(function) for test in deferred):
            raise TypeError("Only a function that has finished when it returns can be guarded.")

        @functools.wraps(function)
        def guarded(*args, **kwargs):
            bound = inspect.signature(function).bind(*args, **kwargs)
            bound.apply_defaults()
            operation = {"action": action, "args": dict(bound.arguments), "folder": folder_mark()}
            operation_id = authorize(operation, wait)
            try:
                result = function(*args, **kwargs)
            except BaseException as error:
                # What was cut off may still have happened.
                cut_off = isinstance(error, (OSError, KeyboardInterrupt, SystemExit))
                finish(operation_id, status="unknown" if cut_off else "failed", error=str(error))
                raise
            finished = finish(operation_id, status="succeeded", result=result)
            if finished.get("outcome") == "mismatched":
                raise GuardError(f"{operation_id} ran, but did not read back as authorised.", finished)
            return result

        return guarded

    return decorate
