"""The hang of docs/tutorial.md: two threads take the same locks in opposite orders."""

import threading

accounts = threading.Lock()
ledger = threading.Lock()
both_hold_one = threading.Barrier(2, action=lambda: print("Working...", flush=True))


def transfer() -> None:
    with accounts:
        both_hold_one.wait()
        with ledger:
            print("Transferred")


def audit() -> None:
    with ledger:
        both_hold_one.wait()
        with accounts:
            print("Audited")


threading.Thread(target=audit, name="auditor").start()
transfer()
