"""Ways for a request to fail. Each takes the work that the request asks for, and does it or not."""

import time

from tests.doubles.github.wire import Refusal, Reply


class Dropped(Exception):
    """Close the connection with no reply."""


def server_error(work):
    return Reply(502, b"<html><title>Unicorn!</title></html>", {"Content-Type": "text/html"})


def error_after_effect(work):
    work()
    return Refusal(502, "Server Error").reply


def dropped(work):
    work()
    raise Dropped


def rate_limit(work, seconds=0):
    """The hourly limit, which resets after `seconds`."""
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + seconds)}
    return Refusal(403, "API rate limit exceeded for installation.", headers=headers).reply


def secondary_limit(work, seconds=0):
    message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    return Refusal(429, message, headers={"Retry-After": str(seconds)}).reply


def status(code, message):
    return lambda work: Refusal(code, message).reply
