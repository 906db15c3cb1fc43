"""The three streaming protocols that the runtimes speak, as lists of server-sent events."""

import json


def anthropic_messages(call, reply, model, written=None):
    """`written` gives the tokens that were written to the cache, by lifetime: `5m` and `1h`."""
    cache_write = sum(written.values()) if written else 0
    prompt = {
        "input_tokens": call.input - call.cache_read - cache_write,
        "cache_read_input_tokens": call.cache_read,
        "cache_creation_input_tokens": cache_write,
    }
    if written:
        prompt["cache_creation"] = {f"ephemeral_{k}_input_tokens": n for k, n in written.items()}
    opening = {"id": call.id, "type": "message", "role": "assistant", "model": model, "content": []}
    events = [
        {"type": "message_start", "message": {**opening, "usage": {**prompt, "output_tokens": 1}}}
    ]
    parts = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})]
    parts += [
        (
            {"type": "tool_use", "id": f"toolu_{call.id}_{n}", "name": tool.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(tool.input)},
        )
        for n, tool in enumerate(reply.tools)
    ]
    for index, (empty, filling) in enumerate(parts):
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            {"type": "content_block_delta", "index": index, "delta": filling},
            {"type": "content_block_stop", "index": index},
        ]
    closing = {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if reply.tools else "end_turn"},
        "usage": {**prompt, "output_tokens": call.output},
    }
    return [*events, closing, {"type": "message_stop"}]


def openai_responses(call, reply, model):
    content = [{"type": "output_text", "text": reply.text}]
    items = [{"type": "message", "id": f"{call.id}_text", "role": "assistant", "content": content}]
    for n, tool in enumerate(reply.tools):
        item = {"call_id": f"call_{call.id}_{n}", "name": tool.name, "namespace": tool.namespace}
        if isinstance(tool.input, str):
            items.append({**item, "type": "custom_tool_call", "input": tool.input})
        else:
            items.append({**item, "type": "function_call", "arguments": json.dumps(tool.input)})
    usage = {
        "input_tokens": call.input,
        "input_tokens_details": {"cached_tokens": call.cache_read},
        "output_tokens": call.output,
        "total_tokens": call.input + call.output,
    }
    response = {"id": call.id, "model": model}
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def openai_chat(call, reply, model):
    tool_calls = [
        {
            "index": n,
            "id": f"call_{call.id}_{n}",
            "type": "function",
            "function": {"name": tool.name, "arguments": json.dumps(tool.input)},
        }
        for n, tool in enumerate(reply.tools)
    ]
    usage = {
        "prompt_tokens": call.input,
        "prompt_tokens_details": {"cached_tokens": call.cache_read},
        "completion_tokens": call.output,
        "total_tokens": call.input + call.output,
    }
    chunk = {"id": call.id, "object": "chat.completion.chunk", "created": 0, "model": model}
    message = {"role": "assistant", "content": reply.text, "tool_calls": tool_calls}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if tool_calls else "stop"}
    return [
        {**chunk, "choices": [{"index": 0, "delta": message}]},
        {**chunk, "choices": [ending], "usage": usage},
    ]


# By the end of a request's path. Each returns events for `as_stream`, or the stream's bytes.
PROTOCOLS = {
    "/v1/messages": anthropic_messages,
    "/v1/responses": openai_responses,
    "/v1/chat/completions": openai_chat,
}


def as_stream(events):
    named = "type" in events[0]
    frames = [
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ]
    return "".join(frames if named else [*frames, "data: [DONE]\n\n"]).encode()
