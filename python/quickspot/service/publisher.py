"""Telling an MQTT broker each camera's news.

A camera's place in its news moves on only when the broker has confirmed the messages, and is kept in the
store. So nothing is lost while the broker or the service is away.
"""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ..counting.secret import Secret
from ..tracking.store import RecordingInfo, Store, StoreError
from .broker import Broker, Message
from .layouts import Layouts
from .logs import described, log
from .news import Place, news_since
from .stream_worker import StreamWorker
from .topics import OFFLINE, ONLINE, CameraTopics, site_status
from .worker import Worker

ROUND_SECONDS = 0.5
# Seconds between attempts to connect, which double.
FIRST_WAIT, LONGEST_WAIT = 0.5, 15.0
STATE = "mqtt"


@dataclass
class Told:
    """What the broker has confirmed of a camera: its news up to `place`, and the retained `topics`."""

    place: Place = field(default_factory=Place)
    topics: list[str] = field(default_factory=list)


class Publisher:
    """Make it before the `workers` start. `trouble` is why there is no connection, or None."""

    def __init__(
        self, address: Secret, layouts: Layouts, workers: Mapping[str, Worker], store: Store, path: Path
    ) -> None:
        self._address, self._layouts, self._workers = address, layouts, workers
        self._store, self._path, self._site = store, path, layouts.path.stem
        self.trouble: str | None = "it is not connected yet"
        self._stopped = threading.Event()
        self.thread = threading.Thread(target=self._run, name="quickspot-mqtt", daemon=True)
        self._told = msgspec.json.decode(store.state(STATE) or b"{}", type=dict[str, Told])
        self._told |= {name: Told(Place.at_end(store, name)) for name in workers.keys() - self._told.keys()}
        self._has_unsaved = True
        self._save()

    def stop(self) -> None:
        """What is in the store by now is still sent, if the broker is there."""
        self._stopped.set()

    def _run(self) -> None:
        wait, has_complained = FIRST_WAIT, False
        while not self._stopped.is_set():
            try:
                with closing(Broker(self._address, site_status(self._site))) as broker:
                    if has_complained:
                        log.warning("note: the MQTT broker is back")
                    self.trouble, wait, has_complained = None, FIRST_WAIT, False
                    self._keep_telling(broker)
            except Exception as error:
                self.trouble = self._address.hidden_in(getattr(error, "strerror", None) or described(error))
                if not has_complained:
                    log.warning("error: the MQTT broker: %s; its messages wait in the store", self.trouble)
                has_complained = True
            self._stopped.wait(wait)
            wait = min(2 * wait, LONGEST_WAIT)

    def _keep_telling(self, broker: Broker) -> None:
        # A broker that was restarted may have forgotten what it retained, so all is sent again.
        self._retained: dict[str, str] = {}
        self._told_of: dict[str, object] = {}
        broker.send([Message(site_status(self._site), ONLINE)])
        for name in self._told.keys() - self._workers.keys():  # it has left the site file
            broker.send(Message(topic, "") for topic in self._told[name].topics)
            del self._told[name]
        with Store(self._path) as reader:
            while True:
                is_last, infos = self._stopped.is_set(), {info.name: info for info in reader.recordings()}
                are_behind = [self._tell(broker, reader, name, infos.get(name)) for name in self._workers]
                self._save()
                if is_last:
                    return
                self._stopped.wait(0 if any(are_behind) else ROUND_SECONDS)

    def _tell(self, broker: Broker, reader: Store, name: str, info: RecordingInfo | None) -> bool:
        """Returns whether there is more to tell."""
        worker, rules, topics = self._workers[name], self._layouts.rules(name), CameraTopics(self._site, name)
        broker.send(self._changed({topics.status: ONLINE if worker.health.is_up else OFFLINE}))
        state = info and (reader.extent(name), reader.last_id(name)), rules
        if not info or self._told_of.get(name) == state:
            return False
        told = self._told[name]
        try:
            news = news_since(told.place, reader, info, rules, isinstance(worker, StreamWorker))
        except ValueError:  # a line outside the frame, which the camera's health reports
            self._told_of[name] = state
            return False
        discovery = topics.discovery(rules)
        current = [topics.status, *discovery, *(topic for topic, *_ in topics.states(rules))]
        broker.send(self._changed(dict.fromkeys({*told.topics} - {*current}, "") | discovery))
        broker.send(Message(topics.crossings, json.dumps(each), False) for each in news.crossings)
        self._has_unsaved |= (news.place.lines, current) != (told.place.lines, told.topics)
        self._told[name] = Told(news.place, current)
        # Totals wait until it has caught up, or after a kill they could seem to fall.
        if news.occupancy is None:
            return True
        totals = topics.totals(rules, info.classes, news.place)
        broker.send(self._changed(totals | topics.occupancy(news.occupancy)))
        self._told_of[name] = state
        return False

    def _changed(self, retained: Mapping[str, str]) -> Iterator[Message]:
        for topic, payload in retained.items():
            if self._retained.get(topic) != payload:
                self._retained[topic] = payload
                yield Message(topic, payload)

    def _save(self) -> None:
        with suppress(StoreError):  # the cameras report a full disk
            if self._has_unsaved:
                self._store.put_state(STATE, msgspec.json.encode(self._told))
            self._has_unsaved = False
