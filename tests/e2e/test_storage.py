"""When the disk lets us down."""

import os
import resource
import shutil
import stat
import subprocess
from contextlib import suppress

from support.case import LIST, PROVABLE, Case, order
from support.ledger import eventually


class FullDisk(Case):
    """A limit on file size stands in for a full disk, since it needs no privileges and can be lifted."""

    def setUp(self):
        super().setUp()
        self.configure(**PROVABLE)
        self.server = self.ledger.serve()
        self.server.token()
        self.server.call(order("before"))

    def allow(self, size):
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def make_room(self):
        self.allow(resource.RLIM_INFINITY)
        eventually(lambda: self.server.get("/healthz", status=None)["ok"])

    def test_nothing_unrecorded_is_sent_and_it_goes_on_once_there_is_room(self):
        self.allow(1)
        for name in "AB":
            self.assert_refused(self.server.call(order(name), status=503), "store_unavailable")
        self.server.get("/healthz", status=503)
        self.assertIn("opledger_store_healthy 0", self.server.get("/metrics"))
        self.assert_effects("before")
        self.make_room()
        for name in ["before", "A", "B"]:
            self.server.call(order(name))
        self.assert_effects("before", "A", "B")
        self.server.stop()
        self.ledger.run("verify")

    def test_an_outcome_that_could_not_be_recorded_is_not_lost(self):
        self.provider.faults.append("hold")
        answer = self.server.call(order("A"), wait="0s", status=202)
        eventually(lambda: len(self.provider.effects) == 2)
        self.allow(1)
        self.provider.release.set()
        eventually(lambda: not self.server.get("/healthz", status=None)["ok"])
        self.make_room()
        self.assert_has(self.server.await_status(answer, "succeeded"), outcome_id="re_2")
        self.assert_effects("before", "A")

    def test_a_record_torn_by_a_full_disk_is_no_damage(self):
        self.allow(max(path.stat().st_size for path in self.ledger.store.glob("db/*.log")) + 100)
        self.server.call(order("A", reason="x" * 5000), status=503)
        self.server.kill()
        self.assert_has(self.ledger.json("guard"), on=False)
        self.ledger.call(order("A"))
        self.assert_effects("before", "A")


class FullFileSystem(Case):
    def setUp(self):
        super().setUp()
        self.disk = self.ledger.folder / "disk"
        self.disk.mkdir()
        if subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", self.disk], capture_output=True
        ).returncode:
            self.skipTest("Mounting is not allowed here.")
        self.addCleanup(subprocess.run, ["umount", self.disk], check=True)

    def test_it_stops_sending_and_goes_on_once_there_is_room(self):
        self.configure({"store": "disk/store"}, **PROVABLE)
        server = self.ledger.serve()
        token = server.token()
        with suppress(OSError):
            (self.disk / "ballast").write_bytes(bytes(64 << 20))
        # The log has room set aside, which has to be used up first.
        names = []
        while server.get("/healthz", status=None)["ok"]:
            names.append(str(len(names)))
            server.call(order(names[-1], padding="x" * 900_000), token=token, wait="2s", status=None)
        self.assert_refused(server.call(order("while full"), token=token, status=503), "store_unavailable")
        (self.disk / "ballast").unlink()
        eventually(lambda: server.get("/healthz", status=None)["ok"])
        for name in names:
            self.assert_has(server.call(order(name, padding="x" * 900_000)), ok=True)
        self.assert_effects(*names)
        self.assert_has(server.get("/v1/verify"), ok=True)


class Damage(Case):
    def setUp(self):
        super().setUp()
        self.configure(**PROVABLE, timeout="2s")
        server = self.ledger.serve()
        self.answers = {name: server.call(order(name)) for name in "ABCDEF"}
        server.kill()
        self.log = max(self.ledger.store.glob("db/*.log"), key=lambda path: path.stat().st_size)

    def assert_noticed_and_repaired(self):
        for command in ["serve", "list", "serve"]:
            self.assertRegex(self.ledger.run(command, status=1).stderr, "damaged.*opledger repair.*opledger restore")
        self.assert_has(self.ledger.json("repair"), on=True)
        server = self.ledger.serve()
        for name, first in self.answers.items():
            self.assert_has(server.call(order(name)), outcome_id=first["outcome_id"])
        server.call(order("new"))
        self.assert_effects(*self.answers, "new")
        self.assert_has(server.get("/v1/verify"), ok=True)

    def test_a_kill_alone_is_no_damage(self):
        self.assertEqual(len(self.ledger.ids("--status", "succeeded")), 6)
        self.assert_has(self.ledger.json("guard"), on=False)

    def test_a_flipped_byte(self):
        content = bytearray(self.log.read_bytes())
        content[len(content) // 2] ^= 0xFF
        self.log.write_bytes(content)
        self.assert_noticed_and_repaired()

    def test_a_cut_log(self):
        os.truncate(self.log, self.log.stat().st_size // 2)
        self.assert_noticed_and_repaired()

    def test_a_deleted_log(self):
        self.log.unlink()
        self.assert_noticed_and_repaired()

    def test_a_deleted_mark(self):
        (self.ledger.store / "mark").unlink()
        self.assert_noticed_and_repaired()

    def test_a_deleted_manifest(self):
        for path in self.ledger.store.glob("db/MANIFEST-*"):
            path.unlink()
        self.assert_noticed_and_repaired()

    def test_repair_refuses_a_store_whose_secret_is_lost(self):
        shutil.rmtree(self.ledger.store / "db")
        self.assertIn("restore", self.ledger.run("repair", status=1).stderr)
        self.ledger.call(order("A"), status=1)
        self.assert_effects(*self.answers)

    def test_a_flipped_byte_in_a_table_is_mended_or_said_to_need_a_backup(self):
        self.ledger.run("list")
        table = max(self.ledger.store.glob("db/*.sst"), key=lambda path: path.stat().st_size)
        content = bytearray(table.read_bytes())
        content[40] ^= 0xFF
        table.write_bytes(content)
        self.assertIn("restore", self.ledger.run("verify", status=1).stderr)
        repair = self.ledger.run("repair", status=None)
        if repair.returncode == 0:
            self.ledger.run("export")
        else:
            self.assertIn("restore", repair.stderr)
        self.ledger.call(order("A"), status=None)
        self.assert_effects(*self.answers)


class Migration(Case):
    def test_the_new_folder_knows_every_write_and_the_old_one_takes_none(self):
        first = self.ledger.call(order("A"))
        head = self.ledger.json("verify")["head"]
        server = self.ledger.serve()
        self.assertIn("in use", self.ledger.run("migrate", "moved", status=1).stderr)
        server.stop()
        self.ledger.run("migrate", "moved")
        self.assertIn("has moved", str(self.ledger.call(order("B"), status=1)))
        self.configure({"store": "moved"})
        self.assert_has(self.ledger.call(order("A")), operation_id=first["operation_id"], replayed=True)
        self.ledger.run("verify", "--head", head)
        self.assert_effects("A")


class Backups(Case):
    def setUp(self):
        super().setUp()
        lookup = LIST | {"terms": {"/amount": "${args.amount}"}}
        self.ledger.configure(
            {"refund": self.tool(**PROVABLE | {"lookup": lookup}, timeout="2s"), "blind": self.tool()}
        )
        server = self.ledger.serve()
        self.token = server.token()
        self.kept = server.call(order("kept"))
        self.ledger.run("backup", "monday")
        self.forgotten = server.call(order("forgotten"))
        server.call(order("unseen"), tool="blind")
        server.stop()

    def test_a_forgotten_write_is_found_and_not_sent_again(self):
        shutil.rmtree(self.ledger.store)
        self.assert_has(self.ledger.json("restore", "monday"), on=True, tools_needing_review=["blind"])
        self.assertEqual(self.ledger.ids(), [self.kept["operation_id"]])
        server = self.ledger.serve()
        self.assertEqual(server.token(), self.token)
        again = server.call(order("forgotten"))
        self.assert_has(again, operation_id=self.forgotten["operation_id"], outcome_id="re_2")
        self.assert_has(server.call(order("unseen"), tool="blind", status=202), status="needs_review")
        server.call(order("new"))
        self.ledger.run("guard", "--end")
        server.call(order("later"), tool="blind")
        self.assert_effects("kept", "forgotten", "unseen", "new", "later")

    def test_a_forgotten_write_with_other_terms_goes_to_review(self):
        self.ledger.run("restore", "monday", "--force")
        self.assert_has(self.ledger.call(order("forgotten", 9), status=3), status="needs_review")
        self.assert_effects("kept", "forgotten", "unseen")

    def test_restore_overwrites_nothing(self):
        self.assertIn("--force", self.ledger.run("restore", "monday", status=1).stderr)
        server = self.ledger.serve()
        self.assertIn("in use", self.ledger.run("restore", "monday", "--force", status=1).stderr)
        server.stop()
        self.ledger.run("restore", "monday", "--force")
        (replaced,) = self.ledger.folder.glob("ledger-data.replaced-*")
        self.assertEqual(len(self.ledger.ids("--store", replaced)), 3)

    def test_a_backup_is_private_and_is_never_written_over(self):
        self.assertEqual(stat.S_IMODE((self.ledger.folder / "monday").stat().st_mode), 0o700)
        self.assertIn("not empty", self.ledger.run("backup", "monday", status=1).stderr)

    def test_a_bad_backup_leaves_the_store_as_it_was(self):
        backup = self.ledger.folder / "monday"
        for table in backup.glob("db/*.sst"):
            table.unlink()
        self.assertIn("damaged", self.ledger.run("restore", backup, "--force", status=1).stderr)
        (backup / "backup-complete").unlink()
        self.assertIn("not a complete backup", self.ledger.run("restore", backup, "--force", status=2).stderr)
        self.assertEqual(len(self.ledger.ids()), 3)
