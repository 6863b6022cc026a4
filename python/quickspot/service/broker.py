"""One connection to an MQTT broker."""

import os
import ssl
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from ..counting.secret import Secret
from .topics import OFFLINE

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEP_ALIVE_SECONDS = 30
# A broker that says nothing for so many seconds, when it should, is lost.
PATIENCE = 10.0


class Message(NamedTuple):
    topic: str
    payload: str
    is_retained: bool = True


class Broker:
    """The calling thread does all the work, and any failure raises `OSError`. Nothing is queued for a later
    connection. If this one breaks, the broker sets the topic `status` to offline."""

    def __init__(self, address: Secret, status: str) -> None:
        self._status, self._unconfirmed = status, 0
        self._refusal: str | None = None
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"quickspot{os.urandom(6).hex()}")
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.will_set(status, OFFLINE, qos=1, retain=True)
        url = address.reveal()
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port or PORTS[parts.scheme]
        except (ValueError, KeyError):  # the message may quote a part of the password
            raise ValueError("its address must be like mqtt://user:${PASSWORD}@host:1883") from None
        if parts.username:
            client.username_pw_set(unquote(parts.username), parts.password and unquote(parts.password))
        if parts.scheme == "mqtts":
            client.tls_set()
        try:
            client.connect(host, port, KEEP_ALIVE_SECONDS)
        except ssl.SSLCertVerificationError as error:
            advice = "for an authority of your own, name its certificate in SSL_CERT_FILE"
            cause = error.verify_message.rstrip(".")
            raise ConnectionError(f"its certificate is not trusted ({cause}); {advice}") from None
        deadline = time.monotonic() + PATIENCE
        while not client.is_connected():
            self._exchange(deadline)

    def send(self, messages: Iterable[Message]) -> None:
        """Returns when the broker has confirmed them all. Calls with none keep the connection alive."""
        for topic, payload, is_retained in messages:
            self._unconfirmed += 1
            self._client.publish(topic, payload, qos=1, retain=is_retained)
        self._exchange(timeout=0)
        while waiting := self._unconfirmed:
            deadline = time.monotonic() + PATIENCE
            while self._unconfirmed == waiting:
                self._exchange(deadline)

    def close(self) -> None:
        self._client.publish(self._status, OFFLINE, retain=True)
        with suppress(OSError):
            self._client.disconnect()

    def _exchange(self, deadline: float = float("inf"), timeout: float = 0.2) -> None:
        if self._client.loop(timeout) or self._refusal:
            raise ConnectionError(self._refusal or "the connection was lost")
        if time.monotonic() > deadline:
            raise TimeoutError("it does not answer")

    def _on_connect(self, _client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._refusal = f"it refuses the connection ({reason})"

    def _on_publish(self, *_: Any) -> None:
        self._unconfirmed -= 1
