"""The daemon as a client starts it. One line on stdout says that it listens, or why it cannot."""

if __name__ == "__main__":  # the workers that read logs import this module too
    import json
    import os

    from ..evidence.errors import ProductError
    from ..evidence.home import state_folder
    from .lifetime import serve

    def tell(line: str) -> None:
        print(line, flush=True)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    try:
        serve(state_folder(), exits_when_idle=True, ready=lambda address: tell(""))
    except ProductError as error:
        tell(json.dumps([error.http_status, str(error)]))
    except OSError as error:
        tell(json.dumps([ProductError.http_status, f"the daemon cannot start: {error}"]))
