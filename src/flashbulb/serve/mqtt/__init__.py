"""MQTT, with the topics of the Nadine robot."""
