#include "trace/importers/chrome/xla_events.h"

#include "common/base/text.h"
#include "trace/importers/common/decimal.h"

namespace penrose::trace {
namespace {

constexpr std::string_view kGpuPrefix = "/device:GPU:";
constexpr size_t kMaxWaitingBytes = size_t{64} << 20;

// From "regs:32 static_shared:0 grid:4,1,1", by "regs:".
std::string_view Detail(std::string_view details, std::string_view key) {
  const size_t at = details.find(key);
  if (at == kNowhere) return {};
  details.remove_prefix(at + key.size());
  return details.substr(0, details.find_first_of(" \n"));
}

}  // namespace

void XlaEvents::OnMetadata(const ChromeEvent& event) {
  const int64_t pid = ParseIdentifier(event.pid);
  if (event.name == "process_name") {
    std::optional<int64_t>& device = devices_[pid];
    if (!Contains(event.label, kGpuPrefix)) return;
    intake_->RequireWholeFile();
    has_gpu_ = true;
    device = ParseIdentifier(Detail(event.label, kGpuPrefix));
  } else if (event.name == "thread_name") {
    Row& row = rows_[{pid, ParseIdentifier(event.tid)}];
    row = event.label == "Steps" ? Row::kSteps : Row::kDerived;
    if (event.label.starts_with("Stream #")) row = Row::kStream;
  }
}

void XlaEvents::OnSpan(const ChromeEvent& event) {
  Span span{ParseIdentifier(event.pid),
            ParseIdentifier(event.tid),
            std::string(event.name),
            std::string(event.details),
            ParseDecimal(event.start, kMicrosecondScale),
            ParseDecimal(event.duration, kMicrosecondScale),
            ParseWhole(event.correlation)};
  if (has_gpu_ && Deliver(span)) return;
  waiting_bytes_ += sizeof span + span.name.size() + span.details.size();
  if (waiting_bytes_ <= kMaxWaitingBytes) {
    waiting_.push_back(std::move(span));
  } else {
    ++not_kept_;
  }
}

bool XlaEvents::Finish() {
  if (!has_gpu_) return false;
  for (const Span& span : waiting_) {
    if (!Deliver(span) && devices_.contains(span.pid))
      intake_->Skip("the event is on a GPU's thread that has no name");
  }
  if (not_kept_ > 0)
    intake_->Skip("the event comes over 64 MiB before its thread's name", not_kept_);
  return true;
}

bool XlaEvents::Deliver(const Span& span) {
  const auto process = devices_.find(span.pid);
  if (process == devices_.end()) return false;
  const std::optional<int64_t> device = process->second;
  const auto row = rows_.find({span.pid, span.tid});
  if (device && row == rows_.end()) return false;
  const bool is_work = device && row->second == Row::kStream;
  if (!is_work && (!intake_->wants_host() || (device && row->second == Row::kDerived))) return true;
  if (!span.start_ns || !span.duration_ns) {
    intake_->SkipWithoutTime();
  } else if (is_work) {
    DeliverWork(span, {.device = *device, .stream = span.tid}, *span.start_ns, *span.duration_ns);
  } else {
    HostSpan host{.name = span.name,
                  .thread = device ? -1 - *device : span.tid,
                  .start_ns = *span.start_ns,
                  .duration_ns = *span.duration_ns,
                  .correlation = span.correlation};
    if (device) {
      host.name = "Step";
    } else if (span.correlation) {
      // A launch goes by the name of what it launches.
      host.kind = HostSpan::Kind::kDriverCall;
      if (!span.name.starts_with("cu") || Contains(span.name, "_")) host.name = "Launch";
    }
    intake_->Add(host);
  }
  return true;
}

void XlaEvents::DeliverWork(const Span& span, const Location& location, int64_t start_ns,
                            int64_t duration_ns) {
  const auto detail = [&](std::string_view key) { return Detail(span.details, key); };
  const std::string start = ToLower(span.name.substr(0, 6));
  if (start == "memcpy" || start == "memset") {
    const std::string_view bytes = detail(Contains(span.details, "size:") ? "size:" : "num_bytes:");
    intake_->Add(Copy{CopyKindFromName(span.name), location, start_ns, duration_ns,
                      ParseSize(bytes), span.correlation});
    return;
  }
  Kernel kernel{.name = span.name,
                .location = location,
                .start_ns = start_ns,
                .duration_ns = duration_ns,
                .registers_per_thread = ParseSize(detail("regs:")),
                .shared_bytes =
                    Plus(ParseSize(detail("static_shared:")), ParseSize(detail("dynamic_shared:"))),
                .correlation = span.correlation};
  kernel.SetShape(AxesIn(detail("grid:")), AxesIn(detail("block:")));
  intake_->Add(kernel);
}

}  // namespace penrose::trace
