"""What every request passes first: the token, the host name, and the headers that confine a browser."""

from __future__ import annotations

import base64
import hmac
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ga_memory.hubs.addresses import host_of, is_loopback

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Guard:
    """With `local_only`, a request must name a loopback host: a web page can point its own name at ours."""

    def __init__(self, app: ASGIApp, token: str, local_only: bool) -> None:
        self._app = app
        self._token = token.encode()
        self._local_only = local_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        # GenericAgent's client asks for //search when its base URL ends in a slash.
        scope["path"] = re.sub("^/+", "/", scope["path"])
        await (self._refusal(Headers(scope=scope)) or self._app)(scope, receive, send_confined)

    def _refusal(self, headers: Headers) -> Response | None:
        if self._local_only and not is_loopback(host_of(f"//{headers.get('host', '')}")):
            return JSONResponse(
                {"error": "This hub answers to other names than localhost only with a token."}, 421
            )
        if self._token and not hmac.compare_digest(_credential(headers), self._token):
            # A browser cannot send a bearer token, but asks for a password when told Basic.
            scheme = "Basic" if "text/html" in headers.get("accept", "") else "Bearer"
            challenge = {"WWW-Authenticate": f'{scheme} realm="Skill hub"'}
            return JSONResponse(
                {"error": "Send the token as a bearer token, or as the password."}, 401, challenge
            )
        return None


def _credential(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
