#pragma once

#include <map>
#include <string>
#include <vector>

#include "trace/event.h"

namespace penrose::trace {

constexpr size_t kMaxNameBytes = size_t{1} << 20;

// How the reading of a file went.
struct ReadOutcome {
  // kineto, nsys-sqlite, nsys-csv or ncu-csv.
  std::string format;
  // The number of records dropped, by reason.
  std::map<std::string, int64_t> skipped;
  // Why the end of the file is missing, if it is.
  std::vector<std::string> breaks;

  bool partial() const { return !breaks.empty(); }
  int64_t skipped_total() const;
  // One sentence for each break and each reason for skipping.
  std::vector<std::string> Warnings() const;
};

// What a format's reader writes to. It applies the rules that all formats share, so that a sink
// sees only plausible events and valid UTF-8, and it counts what is dropped.
class Intake {
 public:
  explicit Intake(EventSink& sink) : sink_(&sink) {}

  // False if it was dropped.
  bool Add(Kernel kernel);
  void Add(const Copy& copy);
  void Add(HostSpan span);
  void Add(Window window);
  void Add(const Reading& reading);
  void AddDevice(int64_t device, std::string_view name);

  void Skip(const std::string& reason, int64_t records = 1) { outcome_.skipped[reason] += records; }
  void SkipWithoutTime() { Skip("a time is missing or is not a number"); }
  void Break(std::string why) { outcome_.breaks.push_back(std::move(why)); }

  bool has_events() const { return has_events_; }
  const std::map<std::string, int64_t>& skipped() const { return outcome_.skipped; }
  ReadOutcome Finish(std::string format);

 private:
  bool Admit(int64_t start_ns, int64_t duration_ns);

  EventSink* sink_;
  ReadOutcome outcome_;
  bool has_events_ = false;
};

}  // namespace penrose::trace
