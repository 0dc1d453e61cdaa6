"""Who may ask: by the token, and by the headers that tell a foreign web site's requests."""

import hashlib
import hmac
import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import Response

from flashbulb.config import Serve, is_loopback
from flashbulb.errors import ConfigError
from flashbulb.serve.http.token import own_token

SHORTEST_TOKEN = 16
_MAKE_ONE = 'python -c "import secrets; print(secrets.token_urlsafe())"'


class Access:
    def __init__(self, settings: Serve, token: str | None) -> None:
        self._local = is_loopback(settings.host)
        if token is None and not (self._local and not settings.allowed_hosts):
            raise ConfigError(
                "Other machines could reach this server, and read or erase memories. "
                f"Set FLASHBULB_TOKEN to a secret, such as one from {_MAKE_ONE}"
            )
        self.is_own = token is None
        token = token or own_token()
        if not (len(token) >= SHORTEST_TOKEN and token.isascii()):
            raise ConfigError(
                f"FLASHBULB_TOKEN needs {SHORTEST_TOKEN} or more ASCII characters. "
                f"Make one with {_MAKE_ONE}"
            )
        self.token = token
        names = [settings.host, *settings.allowed_hosts]
        if not self._local:
            names += [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._names = {name.casefold() for name in names}
        # Browsers share cookies between the ports of a host, so each token has its own name.
        self.cookie_name = f"flashbulb-{self._derived('name')[:8]}"
        self.cookie = self._derived("cookie")

    def foreign(self, request: HTTPConnection) -> str | None:
        """Why the request may be another web site's, if it may."""
        host = request.headers.get("host", "").casefold()
        if not self._is_ours(host):
            return "The Host header is not this server's. Add that name to serve.allowed_hosts."
        origin = request.headers.get("origin", f"http://{host}").casefold()
        if origin not in (f"http://{host}", f"https://{host}"):
            return (
                "The Origin header is another site's. Call from this server's page, or a program."
            )
        # Pictures and scripts are fetched with no Origin. A link to the page itself is harmless.
        abroad = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if abroad and request.scope["path"] not in ("/", "/docs"):
            return "The Sec-Fetch-Site header shows another site. Open this address directly."
        return None

    def admits(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.casefold() == "bearer" and self.is_token(given.strip()):
            return True
        return _same(request.cookies.get(self.cookie_name, ""), self.cookie)

    def is_token(self, given: str) -> bool:
        return _same(given, self.token)

    def sign_in(self, request: HTTPConnection, response: Response) -> None:
        told = request.headers.get("origin") or request.headers.get("x-forwarded-proto", "")
        secure = told.startswith("https")
        response.set_cookie(
            self.cookie_name, self.cookie, httponly=True, samesite="strict", secure=secure
        )

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            address = urlsplit(f"//{host}")
            if address.netloc != host or "@" in host or not (name := address.hostname):
                return False
            if name in self._names or is_loopback(name):
                return True
            # Only a name can be made to point at us. A bare address is one that reached us.
            return bool(ipaddress.ip_address(name)) and not self._local
        return False

    def _derived(self, purpose: str) -> str:
        return hmac.new(self.token.encode(), purpose.encode(), hashlib.sha256).hexdigest()


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(errors="replace"), other.encode())
