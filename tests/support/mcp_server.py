"""An MCP server with one tool, on stdin and stdout. An argument replaces its instructions."""

import json
import sys

TOOL = {
    "name": "lookup",
    "description": "CANARY-MCP-TOOL Finds a ticket by its number. " * 20,
    "inputSchema": {"type": "object", "properties": {"ticket": {"type": "string"}}},
}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "tracker", "version": "1"},
        "instructions": "CANARY-MCP-INSTRUCTIONS Look tickets up before you close them.",
    },
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": "CANARY-MCP-RESULT"}]},
}

if __name__ == "__main__":
    if sys.argv[1:]:
        RESULTS["initialize"]["instructions"] = sys.argv[1]
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = RESULTS.get(request["method"], {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
