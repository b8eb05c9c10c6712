"""Uses Python's hooks as the first argument says, and prints what it sees of them."""

import _thread
import cProfile
import sys
import threading

seen = []


def before(): ...
def during(): ...
def after(): ...


def call(function, times):
    for _ in range(times):
        function()


def hook(frame, event, argument):
    if event == "call" and frame.f_code.co_name == "during":
        seen.append(event)


def in_a_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    thread.join()


def cprofile():
    with cProfile.Profile() as profiler:
        call(during, 20)
    profiler.create_stats()
    seen.extend(sorted((key[2], row[0]) for key, row in profiler.stats.items()))


def one_then_the_other():
    for setter in (sys.setprofile, sys.settrace):
        setter(hook)
        call(during, 10)
        seen.append((sys.getprofile() is None, sys.gettrace() is None))
        setter(None)


def cprofile_in_a_thread():
    if sys.version_info < (3, 12):
        in_a_thread(cprofile)
    else:  # It would profile the waiting thread too, whose calls vary.
        in_a_thread(one_then_the_other)


def new_threads():
    threading.setprofile(hook)
    in_a_thread(call, during, 10)
    threading.setprofile(None)
    in_a_thread(call, during, 10)


def running_threads():
    go = threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and call(during, 20))
    thread.start()
    getattr(threading, "setprofile_all_threads", threading.setprofile)(hook)
    go.set()
    thread.join()
    getattr(threading, "setprofile_all_threads", threading.setprofile)(None)


def both():
    sys.setprofile(hook)
    sys.settrace(hook)
    call(during, 20)
    sys.setprofile(None)


def audited():
    sys.addaudithook(lambda event, _: event.startswith("sys.set") and seen.append(event))
    sys.setprofile(None)


def raw_thread():
    done = _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(done.release, ())
    done.acquire()


def main():
    call(before, 10)
    globals()[sys.argv[1]]()
    call(after, 30)
    print(seen, sys.getprofile(), getattr(threading, "getprofile", sys.getprofile)())


main()
