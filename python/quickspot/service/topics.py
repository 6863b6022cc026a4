"""MQTT's topics and retained messages, and Home Assistant's discovery. See docs/reference/serving.md."""

import json
import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from .. import __version__
from ..counting.rules import Rules
from .news import Place

DISCOVERY_PREFIX = "homeassistant"
ONLINE, OFFLINE = "online", "offline"


def slug(name: str) -> str:
    """A name as one level of a topic, in the only characters that Home Assistant allows in its own.

    >>> slug("door_2"), slug("a/b #1")
    ('door_2', 'a_b_1-77eecbba')
    """
    plain = re.sub(r"[^a-zA-Z0-9_-]+", "_", name)
    return name if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}"


class CameraTopics:
    def __init__(self, site: str, camera: str) -> None:
        self._site, self._camera = site, camera
        self._base = f"quickspot/{slug(site)}/{slug(camera)}"
        self.status, self.crossings = f"{self._base}/status", f"{self._base}/crossings"

    def totals(self, rules: Rules, classes: Sequence[str], place: Place) -> dict[str, str]:
        return {
            self._line(line.name, way): _state({name: totals.get(name, 0) for name in classes})
            for line in rules.lines
            for way, totals in zip(line.directions, place.lines[line.name].totals, strict=True)
        }

    def occupancy(self, zones: Mapping[str, Mapping[str, int]]) -> dict[str, str]:
        return {self._zone(name): _state(by_class) for name, by_class in zones.items()}

    def states(self, rules: Rules) -> list[tuple[str, str, str]]:
        """The topic, name and Home Assistant's state class of each total and occupancy."""
        ways = ((line.name, way) for line in rules.lines for way in line.directions)
        totals = [(self._line(name, way), f"{name} {way}", "total_increasing") for name, way in ways]
        return totals + [(self._zone(zone.name), zone.name, "measurement") for zone in rules.zones]

    def discovery(self, rules: Rules) -> dict[str, str]:
        """A device for the camera, with a sensor for each state, and one for whether it has video."""
        service = {"topic": site_status(self._site)}
        video = {"name": "Video", "device_class": "connectivity", "entity_category": "diagnostic"}
        video |= {"payload_on": ONLINE, "payload_off": OFFLINE}
        configs = [self._config("binary_sensor", self.status, {**video, "availability": [service]})]
        for topic, name, state_class in self.states(rules):
            sensor = {
                "name": name,
                "state_class": state_class,
                "value_template": "{{ value_json.count }}",
                "json_attributes_topic": topic,
                "json_attributes_template": "{{ value_json.classes | tojson }}",
                "availability": [service, {"topic": self.status}],
                "availability_mode": "all",
            }
            configs.append(self._config("sensor", topic, sensor))
        return dict(configs)

    def _config(self, component: str, state_topic: str, settings: dict[str, Any]) -> tuple[str, str]:
        unique_id = slug(state_topic)
        device = {"identifiers": [slug(self._base)], "name": self._camera, "manufacturer": "quickspot"}
        config = settings | {"unique_id": unique_id, "state_topic": state_topic, "qos": 1, "device": device}
        config["origin"] = {"name": "quickspot", "sw_version": __version__}
        return f"{DISCOVERY_PREFIX}/{component}/{unique_id}/config", json.dumps(config)

    def _line(self, name: str, way: str) -> str:
        return f"{self._base}/lines/{slug(name)}/{slug(way)}"

    def _zone(self, name: str) -> str:
        return f"{self._base}/zones/{slug(name)}"


def site_status(site: str) -> str:
    return f"quickspot/{slug(site)}/status"


def _state(by_class: Mapping[str, int]) -> str:
    return json.dumps({"count": sum(by_class.values()), "classes": by_class})
