"""A node of ours in a context of its own, with flashbulb's log as its log."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.signals import SignalHandlerOptions

from flashbulb.errors import ConfigError
from flashbulb.text import first_line


class _RosLog(logging.Handler):
    def __init__(self, node: Any) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy allows each line of code one severity.
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())


@contextmanager
def open_node(arguments: Sequence[str]) -> Iterator[Any]:
    """Signals stay ours: rclpy's handlers would end the context before the last turn is told."""
    context, logger = Context(), logging.getLogger("flashbulb")
    try:
        rclpy.init(
            args=["flashbulb", *arguments],
            context=context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        node = rclpy.create_node(
            "flashbulb", context=context, automatically_declare_parameters_from_overrides=True
        )
    except Exception as error:  # its classes are private, and differ between releases
        context.try_shutdown()
        raise ConfigError(
            f"The node cannot start ({first_line(error, 300)}). "
            "Check what follows --ros-args, and the ROS_ and RMW_ variables."
        ) from error
    handlers, logger.handlers = logger.handlers, [_RosLog(node)]
    try:
        yield node
    finally:
        logger.handlers = handlers
        node.destroy_node()
        context.try_shutdown()
