"""Runs one of Dagster's programs, named by its module, with fewer checks on the code server.

Three of them would ask it every second whether it is there, which is half of an idle `serve`'s
CPU. No setting changes that.
"""

import runpy
import sys

from dagster._grpc import client, server_watcher

CHECK_SECONDS = 8

if __name__ == "__main__":
    client.CLIENT_HEARTBEAT_INTERVAL = server_watcher.WATCH_INTERVAL = CHECK_SECONDS
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
