"""A real server that is stripped, and its debug file."""
import functools

from support import BUILD, SOURCE, run


@functools.cache
def stripped_redis():
    """A stripped redis-server on glibc's malloc, and a folder to give to --debug-dir. The first
    call in a build folder fetches the source and compiles it."""
    run(SOURCE / "scripts" / "stripped-redis", env={"HEAPSAKE_BUILD_DIR": BUILD}, timeout=900)
    return BUILD / "redis" / "redis-server", BUILD / "redis" / "debug"
