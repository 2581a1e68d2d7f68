"""The reader of PDFs. It hands each to a worker process, so that one that hangs or kills PDFium costs only itself."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from figcls.documents.records import Article, DocumentError

MOST_BYTES, MOST_PAGES, LONGEST_PAGE = 256 * 2**20, 500, 5000
MOST_SECONDS = 120
WORKER = (sys.executable, "-P", "-m", "figcls.documents.pdf.article")

Worker = subprocess.Popen[bytes]


class PdfReader:
    """Threads may share one. Each then has a worker of its own, until `close`."""

    def __init__(self) -> None:
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._workers: set[Worker] = set()

    def read(self, data: bytes, name: str) -> list[Article]:
        worker = self._take()
        assert worker.stdin and worker.stdout
        timer = threading.Timer(MOST_SECONDS, worker.kill)
        timer.start()
        try:
            pickle.dump((data, name), worker.stdin)
            worker.stdin.flush()
            answer = pickle.load(worker.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            late = not timer.is_alive() or timer.finished.wait(0.05)
            self._stop(worker)
            cause = f"was not read within {MOST_SECONDS} seconds, the limit" if late else "crashed the PDF reader"
            raise DocumentError(f"{name} {cause}.", "PDF past a limit" if late else "broken PDF") from None
        finally:
            timer.cancel()
        self._idle.put(worker)
        if isinstance(answer, DocumentError):
            raise answer
        return [answer]

    def close(self) -> None:
        for worker in list(self._workers):
            self._stop(worker)

    def _take(self) -> Worker:
        with suppress(Empty):
            return self._idle.get_nowait()
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        worker = subprocess.Popen(WORKER, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
        self._workers.add(worker)
        return worker

    def _stop(self, worker: Worker) -> None:
        self._workers.discard(worker)
        worker.kill()
        with suppress(OSError), worker:  # closes its pipes, and waits
            pass
