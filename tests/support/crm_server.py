"""The source of a small MCP server, with the tools `book` and `note`."""

MCP_SERVER = """
    import json, sys
    record = {"tier": "gold", "salary": 91000}
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "crm", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": n, "inputSchema": {"type": "object"}} for n in ("book", "note")]
        },
        "tools/call": {
            "content": [{"type": "text", "text": json.dumps(record)}],
            "structuredContent": record,
        },
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            known = request["method"] in results
            unknown = {"error": {"code": -32601, "message": "no such method"}}
            reply = {"result": results[request["method"]]} if known else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
