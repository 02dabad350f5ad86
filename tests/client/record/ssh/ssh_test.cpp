// `--ssh`, with a real sshd.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "client/cli/source_origin.hpp"
#include "client/viewer/models/dialogs/launch_form.hpp"
#include "client/viewer/models/workspace/start_page_model.hpp"
#include "tests/client/record/ssh/far_host.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {
namespace {

struct OverSsh : FarHost {
  [[nodiscard]] Words launch(const Words& program, Words options = {}) const {
    options.insert(options.end(), {"--ssh", "box"});
    return launched_to(path, program, options);
  }
  /// The same inside a shell's script, where it is "$@".
  [[nodiscard]] Outcome run_in_script(const std::string& script, const Words& program) const {
    Words command{"sh", "-c", script, "sh"};
    std::ranges::copy(launch(program), std::back_inserter(command));
    return run(command, variables());
  }
  void wait_for_zones() const {
    wait_until("some zones", [&] { return std::filesystem::exists(path) && info(path).zones > 3; });
  }
  /// Waits until nothing of a recording is left there.
  void check_clean(const std::string& program) const {
    wait_until("the far side's end",
               [&] { return !contains(processes(), "relay") && !contains(processes(), program); });
    for (const auto& entry : std::filesystem::recursive_directory_iterator(home(""))) CHECK(entry.is_directory());
  }

  Folder folder;
  std::string path = folder / "run.kymo";
  Words steady{hidden("kymo-subject"), "steady"};
};

class Keyboard {
 public:
  Keyboard() { REQUIRE((file_.is_open() && unlockpt(file_.descriptor()) == 0)); }

  [[nodiscard]] std::string device() const { return ptsname(file_.descriptor()); }
  void type(std::string_view text) const {
    CHECK(write(file_.descriptor(), text.data(), text.size()) == std::ssize(text));
  }
  void wait_for(const std::string& text) {
    wait_until(text, [&] {
      char bytes[256];
      shown.append(bytes, static_cast<size_t>(std::max<ssize_t>(read(file_.descriptor(), bytes, sizeof bytes), 0)));
      return contains(shown, text);
    });
  }
  [[nodiscard]] bool echoes() const {
    termios mode{};
    return tcgetattr(file_.descriptor(), &mode) == 0 && (mode.c_lflag & ECHO) != 0;
  }

  std::string shown;

 private:
  File file_{posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC), "a terminal"};
};

TEST_SUITE_BEGIN("ssh" * doctest::skip(!has_user_namespaces() && getuid() != 0));

TEST_CASE_FIXTURE(OverSsh, "arguments arrive unchanged") {
  const Words arguments{
      "",  "two words", "it's", "\"",           "a\nb",  "$HOME", "`false`", "; false #",
      "*", "~",         "\\",   "\xff\xfe\x80", "-oX=y", "--",    "",        std::string(100'000, 'x')};
  Words program{"printf", "[%s]"};
  std::string expected;
  for (const std::string& each : arguments) {
    program.push_back(each);
    expected.append("[").append(each).append("]");
  }
  CHECK(must_succeed(run(launch(program), variables())) == expected);
  check_clean("printf");
}

TEST_CASE_FIXTURE(OverSsh, "input, output, errors and the exit status are the program's") {
  Child child(launch({"sh", "-c", "read line; echo $line on $(hostname); echo wrong >&2; cat; exit 7"}), variables());
  child.send_line("hello");
  CHECK(child.read_line() == "hello on far");
  const Outcome outcome = child.wait();
  CHECK(outcome.status == 7);
  CHECK(outcome.output == "hello on far\n");
  CHECK(outcome.errors.starts_with("wrong\n"));
  CHECK(info(path).complete);

  const Outcome crash = run(launch({hidden("kymo-subject"), "abort"}), variables());
  CHECK(crash.status == 128 + SIGABRT);
  CHECK(contains(crash.errors, "SIGABRT"));
  CHECK(info(path).zones == 2);
}

TEST_CASE_FIXTURE(OverSsh, "pipes behave as they do here") {
  CHECK(run_in_script("seq 1000000 | \"$@\" | (sleep 1; cksum)", {"cat"}).output ==
        run({"sh", "-c", "seq 1000000 | cksum"}).output);
  CHECK(run_in_script("(\"$@\"; echo $? >&2) | head -1", {"yes"}).errors.ends_with("\n141\n"));
  CHECK(run_in_script("yes | \"$@\"", {"head", "-2"}).output == "y\ny\n");
  CHECK(run_in_script("\"$@\" 2>&1", {"sh", "-c", "for n in 1 2 3; do echo a; echo b >&2; done"})
            .output.starts_with("a\nb\na\nb\na\nb\nkymo: "));
}

TEST_CASE_FIXTURE(OverSsh, "stacks, lines and code come from a program that this side cannot see") {
  // Another program has its path here.
  std::filesystem::copy_file(built("kymo-subject"), hidden("kymo-busy"));
  const Outcome outcome = run(launch({hidden("kymo-busy"), "split", "600"}), variables());
  REQUIRE(outcome.status == 0);
  CHECK(json_at("/machines/0/name", {"info", path}) == "\"far\"");
  const auto check_names = [&](const Words& options) {
    std::map<std::string, SampleRow> rows = samples(path, options);
    REQUIRE(rows["work::heavy"].samples > 50);
    CHECK(rows["work::heavy"].samples > rows["work::light"].samples);
    CHECK(rows["work::split"].samples >= rows["work::heavy"].samples + rows["work::light"].samples);
    CHECK(rows["main"].samples >= rows["work::split"].samples);
    CHECK(rows["work::mix"].self_samples > 0);
    CHECK(!contains(info(path, options).warnings, "kymo-busy"));
  };
  check_names({});
  CHECK(contains(outcome.errors, "embedded "));
  CHECK(std::ranges::count(must_open(path)->snapshot()->attachments, Attachment::Kind::code, &Attachment::kind) > 0);
  CHECK(contains(must_succeed(kymo({"annotate", path, "work::spin"})), "value = mix(value)"));
  // This derives the tracks again.
  check_names({"--symbols", home("")});

  must_succeed(run(launch({hidden("kymo-busy"), "split", "100"}, {"--no-source"}), variables()));
  CHECK(must_open(path)->snapshot()->attachments.empty());
}

TEST_CASE_FIXTURE(OverSsh, "--symbols names a stripped program from a folder here") {
  must_succeed(run(shell("strip " + hidden("kymo-busy"))));
  // The file at the same path here has the names, and is not asked for them.
  std::filesystem::copy_file(built("kymo-busy"), hidden("kymo-busy"));
  const Words program{hidden("kymo-busy"), "split", "300"};
  must_succeed(run(launch(program), variables()));
  CHECK(!samples(path).contains("work::heavy"));
  must_succeed(run(launch(program, {"--symbols", hidden("")}), variables()));
  CHECK(samples(path)["work::heavy"].samples > 20);
}

TEST_CASE_FIXTURE(OverSsh, "the options for tracing apply there") {
  must_succeed(run(launch({"sort", "/etc/passwd"}, {"--memory"}), variables()));
  CHECK(contains(must_succeed(kymo({"stats", path, "--memory"})), "malloc"));
  must_succeed(run(launch({"kymo-calls", "fib", "10"}, {"--max-depth", "1"}), variables()));
  CHECK(sql_rows(path, "select max(depth) from zones") == "0\n");
}

TEST_CASE_FIXTURE(OverSsh, "the list has programs to join and to sample") {
  Child with_kymo(shell("exec " + hidden("kymo-subject") + " steady"));
  Child without(shell("echo $$; exec " + hidden("kymo-busy") + " serve"));
  const std::string other = without.read_line();
  without.read_line();
  const auto listed = [&](const Words& options) {
    Words command{"list", "--ssh", "box"};
    command.insert(command.end(), options.begin(), options.end());
    return must_succeed(kymo(command, variables()));
  };
  wait_until("the program", [&] { return contains(listed({}), "127.0.0.1:"); });
  const std::string table = listed({});
  CHECK(contains(table, other + "  " + hidden("kymo-busy") + " serve"));
  CHECK(!contains(table, "kymo relay"));
  CHECK(!contains(listed({"--json"}), "\"token\""));
  CHECK(contains(listed({"--json", "--tokens"}), "\"token\""));

  std::string name;
  std::string pid;
  std::string address;
  std::istringstream(table.substr(table.find('\n'))) >> name >> pid >> address;
  CHECK(name == "kymo-subject");
  const auto join = [&](const Words& target) {
    Words command{"record", "-o", path, "--duration", "700ms", "--ssh", "box"};
    command.insert(command.end(), target.begin(), target.end());
    must_succeed(kymo(command, variables()));
    CHECK(info(path).complete);
    CHECK(stats(path)["tick"].count > 10);
  };
  join({"--connect", address});
  join({"--pid", pid, "--pid", other, "--sample", "1000"});
  if (has_perf_events()) CHECK(samples(path)["work::heavy"].samples > 10);
  CHECK(with_kymo.is_running());
  CHECK(without.is_running());
}

TEST_CASE_FIXTURE(OverSsh, "--duration counts from the program's start, and ends the program") {
  Child child(launch(steady, {"--duration", "1s"}), variables({"KYMO_REMOTE_COMMAND=sleep 1.5; kymo"}));
  REQUIRE(child.ends_within(kTimeout));
  CHECK(child.wait().status == 0);
  CHECK(info(path).complete);
  CHECK(info(path).duration > 800 * kMillisecond);
  check_clean("kymo-subject");
}

TEST_CASE_FIXTURE(OverSsh, "ssh asks on the terminal, and Ctrl-C goes to the program") {
  Keyboard keyboard;
  Child child(launch({"sh", "-c", "test -t 2 && echo a terminal >&2; \"$@\"; true", "sh", steady[0], steady[1]}),
              {"KYMO_SSH=" + ssh("locked")}, keyboard.device());
  keyboard.wait_for("passphrase");
  CHECK(!child.ends_within(400 * kMillisecond));
  keyboard.type("open sesame\n");
  keyboard.wait_for("a terminal\r\n");
  CHECK(keyboard.shown.find("kymo: ") > keyboard.shown.find(": \r\n"));
  wait_for_zones();
  keyboard.type("\x03");
  REQUIRE(child.ends_within(kTimeout));
  CHECK(child.wait().status == 128 + SIGINT);
  CHECK(info(path).complete);
  CHECK(!contains(info(path).warnings, "kymo-subject"));
  check_clean("kymo-subject");
}

TEST_CASE_FIXTURE(OverSsh, "Ctrl-C at ssh's question gives the terminal back") {
  for (const Words& command : {launch(steady), kymo_command({"list", "--ssh", "box"})}) {
    Keyboard keyboard;
    Words in_shell{"sh", "-c", "trap : INT; \"$@\"; echo status $?; read line", "sh"};
    in_shell.insert(in_shell.end(), command.begin(), command.end());
    Child child(in_shell, {"KYMO_SSH=" + ssh("locked")}, keyboard.device());
    keyboard.wait_for("passphrase");
    CHECK(!keyboard.echoes());
    keyboard.type("\x03");
    CHECK(child.read_line() == (command[1] == "list" ? "status 130" : "status 1"));
    CHECK(keyboard.echoes());
    CHECK(!std::filesystem::exists(path));
  }
}

TEST_CASE_FIXTURE(OverSsh, "SIGTERM to the whole job leaves a whole file") {
  Child child(launch(steady), variables());
  wait_for_zones();
  kill(-child.pid(), SIGTERM);
  REQUIRE(child.ends_within(kTimeout));
  CHECK(child.wait().status == 128 + SIGTERM);
  CHECK(info(path).complete);
  check_clean("kymo-subject");
}

TEST_CASE_FIXTURE(OverSsh, "a killed recorder leaves nothing there") {
  Child child(launch({"sh", "-c", "echo ready; sleep 1000; true"}), variables());
  child.read_line();
  child.signal(SIGKILL);
  check_clean("sleep 1000");
}

TEST_CASE_FIXTURE(OverSsh, "a short partition loses nothing") {
  Child child(launch(steady), variables());
  wait_for_zones();
  set_partition(true);
  CHECK(!child.ends_within(2 * kSecond));
  set_partition(false);
  CHECK(child.wait().status == 0);
  CHECK(info(path).complete);
  CHECK(info(path).lost_events == 0);
  CHECK(info(path).duration > 2 * kSecond);
}

TEST_CASE_FIXTURE(OverSsh, "a long partition keeps what came, and both sides end") {
  Child child(launch(steady), variables({"KYMO_SSH_TIMEOUT=3s"}));
  wait_for_zones();
  set_partition(true);
  const Outcome outcome = child.wait();
  CHECK(outcome.status == 1);
  CHECK(outcome.errors ==
        "kymo: the connection to box broke: no answer for 3 seconds; the capture has what came before\n");
  CHECK(info(path).zones > 3);
  CHECK(!info(path).complete);
  check_clean("kymo-subject");
}

TEST_CASE_FIXTURE(OverSsh, "what a login prints does no harm") {
  const Outcome outcome =
      run(launch({"echo", "hello"}), variables({"KYMO_REMOTE_COMMAND=seq 50000; printf '\\211KYMO'; kymo"}));
  CHECK(must_succeed(outcome) == "hello\n");
}

TEST_CASE_FIXTURE(OverSsh, "each failure has one plain message") {
  const auto message = [&](const std::string& host, const Words& settings) {
    const Outcome listed = kymo({"list", "--ssh", host}, settings);
    const Outcome recorded = kymo({"record", "-o", path, "--ssh", host, "--", "true"}, settings);
    CHECK(listed.status == 1);
    CHECK(recorded.status == 1);
    CHECK(recorded.errors == listed.errors);
    CHECK(!std::filesystem::exists(path));
    return recorded.errors;
  };
  CHECK(message("box", variables({"KYMO_REMOTE_COMMAND=PATH=/nothing kymo"})) ==
        "kymo: box has no `PATH=/nothing kymo`; install Kymo there, or give its path there in KYMO_REMOTE_COMMAND\n");
  // As release 0.1.0 answers.
  write_file(home("old"), "echo \"kymo: '$1' is not a command; see \\`kymo --help\\`\" >&2; exit 2");
  CHECK(message("box", variables({"KYMO_REMOTE_COMMAND=sh old"})) ==
        "kymo: the kymo on box is too old for --ssh; install this version there\n");
  CHECK(message("nowhere", variables()) ==
        "kymo: cannot reach nowhere: connect to host 127.0.0.1 port 2223: Connection refused\n");
  CHECK(message("stranger", variables()) ==
        "kymo: stranger refused the login: stranger@127.0.0.1: Permission denied (publickey)\n");
  CHECK(message("box", {"KYMO_SSH=" + ssh() + "-oUserKnownHostsFile=/dev/null -oStrictHostKeyChecking=yes"}) ==
        "kymo: ssh does not trust the key of box; `ssh box` says why\n");
  CHECK(message("box", {"PATH=/nothing"}) ==
        "kymo: cannot run ssh: it is not installed; install OpenSSH's client, or name another in KYMO_SSH\n");

  CHECK(run(launch({"./none"}), variables()).errors == "kymo: box: cannot run ./none: No such file or directory\n");
  CHECK(kymo({"record", "-o", path, "--ssh", "box", "--pid", "999999"}, variables()).errors ==
        "kymo: box: there is no process 999999\n");
}

TEST_CASE_FIXTURE(OverSsh, "a live session follows the program, and sets its parameters") {
  setenv("KYMO_SSH", ssh().c_str(), 1);
  Result<File> file = File::create_spool();
  auto session = Session::start({.command = {"kymo-tunable"}, .ssh_host = "box"}, std::move(*file), {.live = true});
  unsetenv("KYMO_SSH");
  REQUIRE(session.ok());
  const auto stream = [&] {
    const std::shared_ptr<const Snapshot> snapshot = (*session)->capture()->snapshot();
    const auto found = std::ranges::find_if(snapshot->streams, [](const Stream& each) { return each.pid != 0; });
    return found != snapshot->streams.end() ? *found : Stream();
  };
  wait_until("the stream", [&] { return stream().events != 0; });
  CHECK(stream().pid == (*session)->program()->pid());
  // The far side's capture keeps only one progress chunk a second.
  std::set<Nanos> settled;
  wait_until("progress", [&] { return settled.insert(stream().settled), settled.size() == 20; });
  CHECK(*settled.rbegin() - *std::next(settled.begin()) < 10 * kSecond);

  (*session)->set_parameter(stream(), "status", 42);
  wait_until("the end",
             [&] { return (*session)->state().phase == SessionState::Phase::over && (*session)->program()->exit(); });
  CHECK((*session)->program()->exit()->code == 42);
  CHECK((*session)->state().error == "");
  REQUIRE((*session)->state().connections.size() == 1);
  CHECK((*session)->state().connections[0].title == "box");
  CHECK((*session)->state().connections[0].phase == ConnectionState::Phase::ended);
}

TEST_CASE_FIXTURE(OverSsh, "a process there can be added to a launch here, and chooses no file of this machine") {
  // The program there says that its zone is in this file.
  write_file(hidden("tunable.cpp"), "private");
  must_succeed(run(shell("echo public >" + hidden("tunable.cpp"))));
  Child far(shell("echo $$; exec kymo-tunable " + hidden("tunable.cpp")));
  const int pid = std::stoi(far.read_line());
  const Target here{.command = {built("kymo-tunable")}};
  Result<File> file = File::create_spool();
  auto session = Session::start(here, std::move(*file),
                                session_options(
                                    true, [] {}, source_origin_of(here)));
  REQUIRE(session.ok());
  setenv("KYMO_SSH", ssh().c_str(), 1);
  CHECK((*session)->add({.pids = {pid}, .ssh_host = "box"}).ok());
  unsetenv("KYMO_SSH");
  const auto snapshot = [&] { return (*session)->capture()->snapshot(); };
  std::map<bool, Stream> streams;  // by whether they are relayed
  wait_until("both programs", [&] {
    for (const std::shared_ptr<const Snapshot> latest = snapshot(); const Stream& each : latest->streams) {
      if (each.pid != 0 && each.events != 0) streams[each.source.is_relayed] = each;
    }
    return streams.size() == 2;
  });
  (*session)->set_parameter(streams[false], "status", 1);
  wait_until("the end", [&] { return (*session)->state().phase == SessionState::Phase::over; });
  CHECK((*session)->state().error == "");
  CHECK((*session)->state().warnings.empty());
  CHECK(snapshot()->machines.size() == 2);
  CHECK(far.is_running());
  for (const Attachment& each : snapshot()->attachments)
    CHECK(as_text(each.contents((*session)->capture()->store).value()) != "private");
}

TEST_CASE_FIXTURE(OverSsh, "the start page lists a host in the background") {
  Child sleeper(shell("echo $$; exec sleep 1234"));
  const int pid = std::stoi(sleeper.read_line());
  setenv("KYMO_SSH", ssh().c_str(), 1);
  HostListing listing([] {});
  const auto ask = [&](const std::string& host) {
    listing.ask(host);
    CHECK(listing.is_asking());
    wait_until("the answer", [&] { return listing.update(); });
  };
  ask("box");
  CHECK(listing.rows().size() > 1);
  listing.set_filter("sleep 1234");
  REQUIRE(listing.rows().size() == 1);
  CHECK(listing.rows()[0].pid == pid);
  CHECK(listing.rows()[0].name == "sleep");
  ask("nowhere");
  CHECK(listing.has_failed());
  CHECK(listing.status().starts_with("cannot reach nowhere"));
  CHECK(listing.rows().empty());

  setenv("KYMO_SSH", "sh -c 'exec sleep 1000'", 1);
  listing.ask("box");
  listing.cancel();
  CHECK(listing.status() == "");
  unsetenv("KYMO_SSH");

  LaunchForm form;
  form.fill_in({.command = {"~/game"}, .ssh_host = "box"});
  CHECK(form.read()->ssh_host == "box");
  CHECK(form.read()->command == Words{"./game"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace kymo::test
