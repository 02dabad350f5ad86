// Tests the import of folded stacks, the text of `perf script`, and the counted stacks of DTrace, BCC and bpftrace.
#include "client/analysis/units.hpp"
#include "tests/client/formats/stacks/stacks.hpp"

namespace kymo::test {

TEST_CASE("a folded line is a sample, whatever its names hold") {
  const Imported it(
      "# interval: 100\n"
      "main;std::map<int, char const*>::at(int const&) const;memcpy@GLIBC_2.2.5 3\n"
      "\n"
      "main;run (app.py:12);worker 7\t 20  \n"
      "#hash;=1+1;<img src=x>;%s%n;\x1b[31m\xff 1\n"
      "main;run (app.py:12) 5\n"
      "main;running 0\n"
      "main;run (app.py:12) 2\n");
  CHECK(it.format == "folded");
  CHECK(it.stacks() ==
        "#hash|=1+1|<img src=x>|%s%n|\x1b[31m\xff 1 1\n"
        "main|run (app.py:12) 2 7\n"
        "main|run (app.py:12)|worker 7 1 20\n"
        "main|running 1 0\n"
        "main|std::map<int, char const*>::at(int const&) const|memcpy@GLIBC_2.2.5 1 3\n");
  CHECK(it.events() == "samples/");
  CHECK(it.warnings.empty());
  CHECK(contains(it.notes, "comment"));
}

TEST_CASE("folded lines are laid out in sequence, with their weights as lengths") {
  const Imported it("a;b 3\nc 1\na;d 6\n");
  CHECK(it.duration() == 10 * kMillisecond);
  Run run = it.run();
  Reader reader(*run.capture);
  std::vector<Nanos> starts;
  visit_calls(reader, *run.snapshot, run.scope, run.capture->dictionary.add_name("a"), {},
              [&](TrackIndex, const FoundZone& zone, bool) { starts.push_back(zone.begin - run.snapshot->begin); });
  CHECK(starts == std::vector<Nanos>{0, 4 * kMillisecond});
}

TEST_CASE("bad folded lines are counted, with the position of the first") {
  const Imported it("a;b 1\na;c 2\nno weight here\na;;d; 3\na;e -4\na;f 1e30\na;g 5\n 17\n");
  CHECK(it.stacks() == "a|[no name]|d|[no name] 1 3\na|b 1 1\na|c 1 2\na|g 1 5\n");
  for (const char* part : {"without a stack and a weight", "line 3", "below 0", "too large"})
    CHECK_MESSAGE(contains(it.warnings, part), it.warnings);
  CHECK(Imported("a;b 1\na;c 9000000000000000000\n").error == "line 2: the weights add up to more than 2^60");
}

TEST_CASE("the unit of folded weights follows from all of them") {
  CHECK(Imported("a 31.0\nb 6.\nc 1e3\n").stacks() == "a 1 31\nb 1 6\nc 1 1000\n");
  CHECK(Imported("a 1000000000000001\n").stacks() == "a 1 1000000000000001\n");
  const Imported fine("a 1\nb 0.0000000016\n");
  CHECK(fine.events() == "samples/billionths");
  CHECK(fine.stacks() == "a 1 1000000000\nb 1 2\n");
  CHECK(contains(fine.notes, "rounded"));
  const Imported huge("a 5000000000000000\nb 1.5\n");
  CHECK(huge.stacks() == "a 1 5000000000000000\nb 1 2\n");
  CHECK(contains(huge.warnings, "rounded"));
  CHECK(Imported("a 2500000000000.5\n").stacks() == "a 1 2500000000000500\n");
  CHECK(Imported("a 2000000\nb 0.1234567\n").stacks() == "a 1 2000000000000000\nb 1 123456700\n");
  CHECK(Imported("a 2000000000\nb 0.1234567\n").stacks() == "a 1 2000000000000000\nb 1 123457\n");

  // With this many lines, the importer spills them to disk.
  std::string text;
  for (int line = 0; line < 40'000; ++line) text += "a;b 2\n";
  const Imported late(text + "a;c .25\n");
  CHECK(late.events() == "samples/millionths");
  CHECK(late.stacks() == "a|b 40000 80000000000\na|c 1 250000\n");
}

TEST_CASE("fractional weights are shown as they were, and whole ones as integers") {
  CHECK(format_value(1'234'050'000.0, "millionths") == "1,234.05");
  CHECK(format_value(-2.0, "billionths") == "-0.000000002");
  const Folder folder;
  write_file(folder / "whole", "main;f 19.0\n");
  write_file(folder / "parts", "main;f 274.321\nmain 0.1\nmain 0.2\n");
  CHECK(json_at("/rows/0/self_weight", {"stats", "--samples", folder / "whole"}) == "19");
  CHECK(json_at("/rows/0/self_weight", {"stats", "--samples", folder / "parts"}) == "274.321");
  CHECK(json_at("/rows/1/self_weight", {"stats", "--samples", folder / "parts"}) == "0.3");
  CHECK(json_at("/roots/0/inclusive_weight", {"tree", folder / "parts"}) == "274.621");
  CHECK(json_at("/callers/0/attributed_weight", {"callers", folder / "parts", "f"}) == "274.321");
  CHECK(contains(kymo({"stats", folder / "parts"}).output, "274.621 "));
}

TEST_CASE("a differential file has two events, but a name may end in a number") {
  const Imported it("a;b 31 56\na;c 0 2\na;d 4 0\n");
  CHECK(it.events() == "new/ old/");
  CHECK(it.stacks() == "a|b 1 56\na|c 1 2\na|d 1 0\n");
  CHECK(it.stacks("old") == "a|b 1 31\na|d 1 4\n");
  CHECK(Imported("a;b 1 2\na;c 3 4\n").events() == "new/ old/");
  CHECK(Imported("a;b 1 0\na;c 3 0\n").stacks() == "a|b 1 1\na|c 1 3\n");
  CHECK(Imported("job 1 5\njob 2 6\n").stacks() == "job 1 1 5\njob 2 1 6\n");
  CHECK(Imported("job 1 5\njob 1;step 2 6\n").stacks() == "job 1 1 5\njob 1|step 2 1 6\n");
  CHECK(Imported("job 1 5\nidle 6\n").stacks() == "idle 1 6\njob 1 1 5\n");
  CHECK(Imported("job 1 5\n").stacks() == "job 1 1 5\n");
}

TEST_CASE("other text is not taken for stacks") {
  for (const char* text : {"", "\n\n", "# only a comment\n", "Dear reader,\nthis is page 2\nof a letter.\n",
                           "1,2,3\n4,5,6\n", "int a;\nint b = 3\nreturn a;\n", "HxPxhx\n",
                           "  bash-1234  [000] d..2  100.000001: sched_switch: prev_comm=bash prev_state=S\n"})
    CHECK_MESSAGE(Imported(text).format.empty(), std::string(text));
  CHECK(Imported("job 12 step: one;two 5\n").format == "folded");
  CHECK(Imported("dd;read 5\ncc1 7\n").format == "folded");
  CHECK(Imported("a;" + std::string(70'000, 'b') + " 1\n").format == "folded");
}

TEST_CASE("perf's frames keep their names, without offsets and modules") {
  const Imported it(
      "# ========\n# captured on    : Mon Jan  5 09:00:00 2026\n# ========\n#\n"
      "app  12 [001]  5.000001:     250000 cpu-clock:u: \n"
      "\t            4010 std::function<void (int)>::operator()(int) const+0x1f (inlined)\n"
      "\t            4010 (anonymous namespace)::run(char (&) [4])+0x2 (/opt/my app (old)/app (deleted))\n"
      "\t    7f0000001000 Lcom/acme/Job;::call (/tmp/perf-12.map)\n"
      "\t    7f0000002000 Script: 12 x: (a|b (/tmp/perf-12.map)\n"
      "\tffffffffffffffff [unknown] ([unknown])\n"
      "\n"
      "app  12 [001]  5.000251:     250000 cpu-clock:u: \n"
      "\n");
  CHECK(it.format == "perf");
  CHECK(it.stacks() ==
        "[no stack] 1 250000\n"
        "[unknown]|Script: 12 x: (a|b|Lcom/acme/Job;::call|(anonymous namespace)::run(char (&) [4])|"
        "std::function<void (int)>::operator()(int) const 1 250000\n");
  CHECK(it.events() == "cpu-clock:u/ns");
  CHECK(it.duration() == 500 * kMicrosecond);
  CHECK(it.warnings.empty());
}

TEST_CASE("any column of a perf heading may be missing") {
  struct Case {
    std::string heading;
    std::string thread;
    std::string event;
    std::string weight;
  };
  const Case cases[] = {
      {"Web Content 12  2568 [003] 14.500000:       3000 cycles:ppp: ", "Web Content 12", "cycles:ppp/", "3000"},
      {"Web Content 12  2560/2568  14.500000123: cpu/event=0x3c,period=9/: ", "Web Content 12",
       "cpu/event=0x3c,period=9//", "1"},
      {"Web Content 12  2568 cycles: ", "Web Content 12", "cycles/", "1"},
      {"pool 3  2568       3000 cycles: ", "pool 3", "cycles/", "3000"},
      {"pool 3 7/8 [001] 3000 cycles:", "pool 3", "cycles/", "3000"},
      {"tmux: server  2568 cycles: ", "tmux: server", "cycles/", "1"},
      {"tmux: server cycles: ", "tmux: server", "cycles/", "1"},
      {"kworker/0:1-eve    9 [000] K     14.500000:         40 task-clock: ", "kworker/0:1-eve", "task-clock/ns", "40"},
      {"dd    9 2026-01-05 09:00:00.000001 14.500000: cpu-clock: ", "dd", "cpu-clock/", "1"},
      {":-1    -1 [002] 14.500000: sched:sched_switch: prev_comm=a 1.5: b prev_pid=1", ":-1", "sched:sched_switch/",
       "1"},
      {"app  2568 14.500000:         22 page-faults:     7f63e4d995c0 table+0x0 (/bin/app)", "app", "page-faults/",
       "22"},
      {"app       3000 cycles: ", "app", "cycles/", "3000"},
      {"app  2568       3000 ", "app", "samples/", "3000"},
      {" 2568 14.500000: ", "thread 2568", "samples/", "1"},
      {"app ", "app", "samples/", "1"},
  };
  for (const Case& each : cases) {
    CAPTURE(each.heading);
    const Imported it(each.heading + "\n\t            4010 leaf\n\t            4020 main\n\n");
    CHECK(it.stacks("", true) == each.thread + "|main|leaf 1 " + each.weight + "\n");
    CHECK(it.events() == each.event);
    CHECK(it.warnings.empty());
  }
  CHECK(Imported("\n\t            4010 leaf\n\t            4020 main\n\n\n\t            4030\n").stacks() ==
        "0x4030 1 1\nmain|leaf 1 1\n");
}

TEST_CASE("perf's samples without call chains, of several events") {
  const Imported it(
      "       perf-exec     0 [000]     0.000000: PERF_RECORD_COMM: perf-exec:20/20\n"
      "              dd    20 [000]     1.000100:        500       cycles:  ffffffff81000010 copy+0x1 "
      "([kernel.kallsyms])\n"
      "              dd    20 [000]     1.000200:          7 instructions:      55a192ac7377 add(int, int) (/bin/dd)\n"
      "             cc1    21 [001]     1.000150:          8 instructions:      55a192ac7377 add(int, int) (/bin/dd) "
      "ilen: 1 insn: 90\n"
      "             cc1    21 [001]     1.000300:          9 instructions:      7ffcb0aa4189 [unknown] ([stack])       "
      "    401000 touch (/bin/dd)\n"
      "              dd    20 [000]     1.000400: irq:entry: at ffff888003a1b000 len=4\n"
      "              dd    20 [000]     1.000500: irq:entry: len=4 ffffffff81000020 handle ([kernel.kallsyms])\n"
      "              dd    20 [000]     1.000600: PERF_RECORD_LOST lost 3\n");
  CHECK(it.events() == "instructions/ irq:entry/ cycles/");
  CHECK(it.stacks("", true) == "cc1|add(int, int) 1 8\ncc1|touch 1 9\ndd|add(int, int) 1 7\n");
  CHECK(it.stacks("cycles") == "copy 1 500\n");
  CHECK(it.stacks("irq:entry") == "[no stack] 1 1\nhandle 1 1\n");
  CHECK(contains(it.warnings, "lost"));
  CHECK(contains(it.notes, "own fields"));
  CHECK(Imported(" ffffffff81000010 copy\n           401000 main\n           401000 main\n").stacks() ==
        "copy 1 1\nmain 2 2\n");
  CHECK(Imported("              dd    20        300            401000 main\n").stacks("", true) == "dd|main 1 300\n");
}

TEST_CASE("perf's text reads the same after an editor has had it") {
  const std::string expected = "app|main|leaf 2 2\n";
  CHECK(Imported("app 1 2.5: cycles:\r\n\r\n  4010 leaf (/a)\r\n\r\n  4020 main (/a)\r\n\r\n"
                 "app 1 2.6: cycles:\r\n\r\n  4010 leaf (/a)\r\n\r\n  4020 main (/a)")
            .stacks("", true) == expected);
  CHECK(Imported("app 1 cycles:\n4010 leaf (/a)\n4020 main (/a)\napp 1 cycles:\n4010 leaf (/a)\n4020 main (/a)\n")
            .stacks("", true) == expected);
}

TEST_CASE("perf's text that ends within a line loses that sample, and says so") {
  const std::string sample = "app 1 2.5: cycles:\n\t 4010 leaf(int) (/a)\n\t 4020 main (/a)\n\n";
  for (const char* end :
       {"ap", "app 1 2.6: cyc", "app 1 2.6: cycles:\n\t 4010 leaf(int) (/a)\n\t ",
        "app 1 2.6: cycles:\n\t 4010 leaf(int)", "app 1 2.6: cycles:\n\t 4010 leaf(int) (/a)\n\t 4020 main (/"}) {
    CAPTURE(end);
    const Imported it(sample + end);
    CHECK(it.stacks() == "main|leaf(int) 1 1\n");
    CHECK(contains(it.warnings, "ends in the middle of a sample"));
    CHECK(it.capture->snapshot()->streams[0].ending == Ending::dropped);
  }
}

TEST_CASE("perf's times may count from its first sample, or from the one before") {
  const auto duration_of = [](std::initializer_list<const char*> times) {
    std::string text;
    for (const char* time : times) text += std::string("app 1 ") + time + ": 1000000 cpu-clock:\n\t 10 f (/a)\n\n";
    return Imported(text).duration();
  };
  CHECK(duration_of({"0.000000", "0.002000", "0.003000", "0.006000"}) == 7 * kMillisecond);
  CHECK(duration_of({"0.000000", "0.002000", "0.001000", "0.003000"}) == 7 * kMillisecond);
}

TEST_CASE("perf's source lines are kept, and its other extras do no harm") {
  const Imported it(
      "app  12  5.000001: cycles: \n"
      "\t            4010 leaf+0x1\n"
      "  leaf.hpp:61 (inlined)\n"
      "\t            4010 main+0x1 (/bin/app)\n"
      "  app[4010]\n"
      " ilen: 4 insn: f2 0f 58 c1\n"
      "|61        return 1;\n"
      " 0x4010/0x4020/P/-/-/0  0x4030/0x4040/P/-/-/0\n");
  CHECK(it.stacks() == "main|leaf 1 1\n");
  CHECK(it.source_of("leaf") == "leaf.hpp:61");
  CHECK(it.warnings.empty());
}

TEST_CASE("strange lines among perf's are counted, and harm no other sample") {
  const Imported it(
      "Warning:\n"
      "app  12  5.000001: cycles: \n\t            4010 one (/a)\n\t  nonsense\n\n"
      "app  1\n\t            4020 orphan (/a)\n\n"
      "app  12  99999999999.000001: cycles: \n\t            4010 late (/a)\n\n"
      "app  12  5.000002: cycles: \n\t            4010 two (/a)\n");
  CHECK(it.stacks() == "one 1 1\ntwo 1 1\n");
  for (const char* part :
       {"neither a sample", "without an address", "line 4", "without a sample", "time is out of range"})
    CHECK_MESSAGE(contains(it.warnings, part), it.warnings);
}

TEST_CASE("a weight with a comma or grouped digits is read whole, or refused as ambiguous") {
  CHECK(Imported("a 1,250\nb 2,000,000\nc 3\u00a0000\n").stacks() == "a 1 1250\nb 1 2000000\nc 1 3000\n");
  CHECK(Imported("a 1,250\nb 0,5\n").stacks() == "a 1 1250000\nb 1 500000\n");
  CHECK(Imported("a 1.250\n").stacks() == "a 1 1250000\n");
  CHECK(contains(Imported("a 7\nb 1,250\n").error, "line 2: the weight '1,250' is ambiguous"));
  CHECK(contains(Imported("a 7\nb 1 050\n").error, "line 2: the weight '050' is ambiguous"));
  CHECK(contains(Imported("a 7\nb 1 234\n").error, "line 2: the last two numbers may be one weight"));
  CHECK(Imported("a 7000\nb 1 234\n").stacks() == "a 1 7000\nb 1 1 234\n");
  CHECK(Imported("a 7\nb 1\t234\n").stacks() == "a 1 7\nb 1 1 234\n");
  CHECK(contains(Imported("a 7\nb \u22124\n").warnings, "below 0"));

  const auto sample = [](const std::string& columns) {
    return Imported("app 7 " + columns + " cycles:\n\t 10 f (/a)\n");
  };
  CHECK(sample("5,000001: 1,250,000").stacks() == "f 1 1250000\n");
  CHECK(sample("5,000001: 1 250").capture->snapshot()->begin == 5'000'001'000);
  CHECK(sample("5.000001: 4000000000000000").stacks() == "f 1 4000000000000000\n");
  CHECK(contains(sample("5.000001: 1.250").error, "line 1: the period '1.250' is ambiguous"));
}

TEST_CASE("perf's lines without call chains may start with any column") {
  for (const std::string start : {"48211", "1048211", "48211/48211", "[003]", "48211 [003]", "a_name_of_15_ch 48211"}) {
    CAPTURE(start);
    for (const char* module : {"", " (/bin/calc)"}) {
      const auto line = [&](const char* frame) { return start + "      5581c0ffe" + frame + module + "\n"; };
      const Imported it(line("100 sum") + line("204 div") + line("108 sum"));
      CHECK(it.stacks() == "div 1 1\nsum 2 2\n");
      CHECK(it.warnings.empty());
    }
  }
  CHECK(Imported("main;sum                 30\nmain;div                 12\n").format == "folded");
  CHECK(Imported("sum                      30\ndiv                      12\n").format == "folded");
  CHECK(Imported("Totals\n  by hour\n                   30\n").format.empty());
}

TEST_CASE("perf's functions of one name are told apart by module, address and file") {
  const auto sample = [](int pid, const std::string& frames) {
    return "app " + std::to_string(pid) + " 5.000001: cycles:\n" + frames + "\n";
  };
  CHECK(Imported(sample(1, "\t 1010 init+0x10 (/lib/libx.so)\n") + sample(1, "\t 1010 init+0x10 (/lib/liby.so)\n") +
                 sample(2, "\t 1018 init+0x18 (/lib/liby.so (deleted))\n"))
            .stacks() == "init (libx.so) 1 1\ninit (liby.so) 2 2\n");
  // Two static functions, in two processes that load the program at different addresses.
  CHECK(Imported(sample(1, "\t 55aa00002208 tick+0x8 (/app)\n") + sample(1, "\t 55aa00001204 tick+0x4 (/app)\n") +
                 sample(1, "\t 55aa00001210 tick+0x10 (/app)\n") + sample(2, "\t 56bb00007220 tick+0x20 (/app)\n"))
            .stacks() == "tick #1 2 2\ntick #2 2 2\n");
  // A line of a header is inlined code, and no other function.
  for (const std::string offset : {"", "+0x8"}) {
    CHECK(Imported(sample(1, "\t 1108 tick" + offset + " (/app)\n  list.h:9\n") +
                   sample(1, "\t 1108 tick" + offset + " (/app)\n  ai.c:4\n") +
                   sample(1, "\t 1308 tick" + offset + " (/app)\n  net.c:7 (discriminator 2)\n"))
              .stacks() == "tick (ai.c) 2 2\ntick (net.c) 1 1\n");
  }
  CHECK(Imported(sample(1, "\t 1108 hash+0x8 (/app)\n") + sample(1, "\t 2230 hash+0x30 (inlined)\n") +
                 sample(1, "\t 7f0000001008 loop+0x8 (/tmp/perf-1.map)\n") +
                 sample(2, "\t 7f0000005148 loop+0x8 (/tmp/perf-2.map)\n"))
            .stacks() == "hash 2 2\nloop 2 2\n");
  CHECK(Imported(sample(1, "\t 1108 main+0x8 (/bin/spin)\n") +
                 sample(2, "\t 1408 pack+0x8 (/bin/tar)\n\t 1108 main+0x8 (/bin/tar)\n"))
            .stacks() == "main (tar)|pack 1 1\nmain 1 1\n");
}

TEST_CASE("the counted stacks of DTrace, BCC and bpftrace are samples") {
  const Imported dtrace(
      "CPU     ID                    FUNCTION:NAME\n  2  71002                       :tick-30s\n\n\n"
      "              libc.so.1`memcpy+0x4c\n              db`Table::scan(int, int)+0x91\n                4\n\n"
      "  db\n              unix`copyout+0x2\n\n              0x7fff0010\n              db`main+0x1a\n              "
      "120\n\n"
      "              libc.so.1`memcpy+0x50\n              db`Table::scan(int, int)+0x91\n              800\n");
  CHECK(dtrace.format == "counted");
  CHECK(dtrace.stacks() == "Table::scan(int, int)|memcpy 2 804\ndb|main|0x7fff0010|copyout 1 120\n");
  CHECK(dtrace.warnings.empty());

  const Imported bcc(
      "Sampling at 49 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.\n^C\n"
      "    vfs_read\n    --\n    read\n    -                my db (412)\n        6\n\n"
      "    -                sh (9)\n        1\n\n    lost\n    -                sh (9)\n");
  CHECK(bcc.stacks("", true) == "my db|read|vfs_read 1 6\nsh|[no stack] 1 1\n");
  CHECK(contains(bcc.warnings, "without a count"));

  const Imported stackcount("Tracing 1 functions...\n^C\n  send\n  flush\n    7\n\n  send\n    2\n\nDetaching...\n");
  CHECK(stackcount.stacks() == "flush|send 1 7\nsend 1 2\n");

  const Imported bpftrace(
      "Attaching 1 probe...\n^C\n\n@[\n    vfs_read+157\n, \n    read+18\n    main+40\n, db]: 6\n@[]: 2\n"
      "@bytes[sh, \n\t7f10 malloc+0 (/lib/libc.so.6)\n]: 4096\n");
  CHECK(bpftrace.stacks() == "[no stack] 1 2\ndb|main|read|vfs_read 1 6\n");
  CHECK(bpftrace.stacks("bytes") == "sh|malloc 1 4096\n");
  CHECK(Imported("db`main;db`scan 5\ndb`main 7\n").format == "folded");
}

}  // namespace kymo::test
