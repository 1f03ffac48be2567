"""A small project with a bug in a long file, and replies that are code."""

from .model import Stream, delta

CHECK = "python3 test_cart.py"
BROKEN = 'def total(prices):\n    """Adds them up."""\n    return max(prices)\n'
MENDED = BROKEN.replace("max", "sum")


def lay_out(gateway):
    fillers = [f"def filler_{n}(x):\n    return x * {n}\n" for n in range(60)]
    gateway.put("test_cart.py", "from cart import total\n\nassert total([1, 2]) == 3\n")
    return gateway.put("cart.py", "\n\n".join([*fillers[:30], BROKEN, *fillers[30:]]))


def fenced(code):
    return f"```python\n{code.rstrip()}\n```"


def returning(expression):
    return Stream([delta(content=fenced(BROKEN.replace("max(prices)", expression))), delta("stop")])


def prompt(model, request=-1):
    return next(m["content"] for m in model.requests[request]["messages"] if m["role"] == "user")


def llama(model):
    """Makes the scripted server pass for llama-server, which continues a reply that was begun."""
    model.routes["/v1/models"] = {"data": [{"id": "scripted", "owned_by": "llamacpp"}]}
    model.routes["/props"] = {"default_generation_settings": {"n_ctx": 16384}}
    return model
