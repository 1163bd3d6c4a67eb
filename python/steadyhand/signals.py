"""Being asked to stop."""

import signal
import threading


def stop_as_on_ctrl_c() -> None:
    """Schedulers and containers send SIGTERM, and a closed terminal SIGHUP. Either would end us unsaved."""
    if threading.current_thread() is not threading.main_thread():
        return
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]

    def interrupt(*_: object) -> None:
        for number in numbers:  # a wrapper may pass it on once more, while we save
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt)
