"""The memory as tools of the Model Context Protocol."""

from flashbulb.serve.mcp.loading import Loading
from flashbulb.serve.mcp.server import mcp_server
from flashbulb.serve.mcp.tools import Tools

__all__ = ["Loading", "Tools", "mcp_server"]
