#include "fleet/roles/agent/doctor.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <thread>

#include "capture/live/pm_sampling.h"
#include "capture/live/probe_server.h"
#include "capture/live/procfs.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "fleet/protocol/routes.h"
#include "fleet/roles/agent/dcgm_exporter.h"
#include "fleet/roles/agent/enrolment_check.h"
#include "fleet/roles/agent/following.h"
#include "fleet/roles/agent/local_run.h"
#include "fleet/roles/agent/options.h"
#include "trace/model/summary.h"

namespace penrose::agent {
namespace {

constexpr int kNoDriver = 100;
constexpr int kDriverFails = 101;
constexpr std::string_view kDevtoolsRemedy =
    "to trace, have the host's administrator set the developer-tools mode (nvidia_gpu_tools.py "
    "--set-cc-mode=devtools), which weakens the protection; `penrose tee predict` needs only a "
    "trace from an ordinary GPU";

void DescribeCounters(size_t number, const GpuStatus& gpu, bool tries_pm_sampling,
                      std::vector<Finding>& findings) {
  const std::string subject = fmt::format("GPU {}", number);
  const std::string counters =
      gpu.counters.empty() ? "no counter" : fmt::format("{}", fmt::join(gpu.counters, ", "));
  findings.push_back(
      {subject, true,
       fmt::format("{}{} gives {}", gpu.name, gpu.is_mig ? " (MIG)" : "", counters)});
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [counter, reason] : gpu.missing) by_reason[reason].push_back(counter);
  for (const auto& [reason, names] : by_reason) {
    findings.push_back(
        {subject, false, fmt::format("no {}: {}", fmt::join(names, ", "), reason),
         Contains(reason, "PM sampling") && !tries_pm_sampling
             ? "optional: try `penrose doctor --pm-sampling`, then set pm_sampling in agent.toml; "
               "a dcgm-exporter, at dcgm_exporter_url, gives all but l2_hit_rate"
             : ""});
  }
}

Finding DescribeConfidentialMode(const live::GpuState& state) {
  if (state.forbids_tracing) {
    return {"Confidential mode", false,
            "it is on, and GPUs allow tracing only in its developer-tools mode; they report their "
            "work as `untraced`, and count towards the fleet's confidential share",
            std::string(kDevtoolsRemedy)};
  }
  return {"Confidential mode", true,
          "it is on, in the developer-tools mode, which allows tracing but is not secure"};
}

void TryPmSampling(size_t number, const live::Gpu& gpu, Diagnosis& diagnosis) {
  const live::PmSamples samples = live::SamplePerformanceMonitors(gpu, 30 * kSecondNs);
  const bool works = samples.problem.empty();
  diagnosis.findings.push_back(
      {fmt::format("GPU {} PM sampling", number), works,
       works ? Count(std::ssize(samples.readings), "sample") + " had kernels running"
             : samples.problem});
  diagnosis.gpus.back().pm_samples = samples.readings;
}

DcgmPage CheckExporter(const std::string& url, std::vector<Finding>& findings) {
  DcgmPage page = DcgmPage::Fetch(url);
  if (page.problem.empty()) {
    findings.push_back({"dcgm-exporter", !page.gpus.empty(),
                        "it has profiling metrics for " + Count(std::ssize(page.gpus), "GPU")});
  } else {
    findings.push_back(
        {"dcgm-exporter", false, page.problem, "check dcgm_exporter_url in agent.toml"});
  }
  return page;
}

void CheckGpus(bool try_pm_sampling, const std::string& exporter_url, Diagnosis& diagnosis) try {
  live::Meter meter;
  std::optional<DcgmPage> exported;
  if (!exporter_url.empty()) exported = CheckExporter(exporter_url, diagnosis.findings);
  for (const std::string& problem : meter.unusable())
    diagnosis.findings.push_back({"NVML", false, problem, "see what `nvidia-smi` says of it"});
  for (size_t gpu = 0; gpu < meter.gpus().size(); ++gpu) meter.Read(gpu);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  for (size_t gpu = 0; gpu < meter.gpus().size(); ++gpu) {
    live::GpuState state = meter.Read(gpu);
    if (exported) exported->Fill(meter.gpus()[gpu].uuid, state);
    diagnosis.gpus.push_back({GpuStatus::Of(meter.gpus()[gpu], state), state.reading});
    DescribeCounters(gpu, diagnosis.gpus.back().status, try_pm_sampling, diagnosis.findings);
    // The mode is the whole machine's.
    if (gpu == 0 && state.reading.is_confidential.value_or(false))
      diagnosis.findings.push_back(DescribeConfidentialMode(state));
    if (try_pm_sampling) TryPmSampling(gpu, meter.gpus()[gpu], diagnosis);
  }
} catch (const Error& error) {
  diagnosis.findings.push_back({"NVML", false, error.what()});
}

std::string RemedyFor(std::string_view dormancy) {
  const char* chosen = std::getenv("PENROSE_CUPTI");
  if (dormancy == PenroseFaultText(kPenroseNoCupti) && chosen != nullptr && *chosen != '\0')
    return fmt::format("$PENROSE_CUPTI is {}, which does not load as CUPTI; mend or unset it",
                       chosen);
  if (dormancy == PenroseFaultText(kPenroseNoCupti) ||
      dormancy == PenroseFaultText(kPenroseUnknownVersion) ||
      dormancy == PenroseFaultText(kPenroseHazardousVersion)) {
    return "programs that bring their own CUPTI, as PyTorch does, may still be traced; for others "
           "install CUDA 12, or 13.0 Update 1 or later, or set $PENROSE_CUPTI to its libcupti";
  }
  if (dormancy == PenroseFaultText(kPenroseConfidentialMode)) return std::string(kDevtoolsRemedy);
  return "docs/owner/probe.md lists each reason and what to do about it";
}

Finding CheckTracing(const Invocation& cuda_starter) try {
  trace::Summary unused;
  const RunResult run =
      RunTraced({.program = cuda_starter, .window_ns = live::kWindowNs, .may_detach = false},
                unused, SystemClock());
  const int status = WIFEXITED(run.status) ? WEXITSTATUS(run.status) : kDriverFails;
  if (status == kNoDriver) {
    return {"Tracing", false, "there is no CUDA driver (libcuda.so.1)",
            "install NVIDIA's driver, or start this container with --gpus"};
  }
  if (status != 0) return {"Tracing", false, "CUDA does not start", "see what `nvidia-smi` says"};
  if (run.processes.empty()) {
    return {"Tracing", false, "CUDA started without the probe",
            "unset $PENROSE_PROBE and any other tool's $CUDA_INJECTION64_PATH"};
  }
  const live::Process& process = run.processes.front();
  if (!process.dormant.empty())
    return {"Tracing", false, "a test program was not traced: " + process.dormant,
            RemedyFor(process.dormant)};
  if (process.windows == 0) return {"Tracing", false, "CUPTI did not open and close a window"};
  return {
      "Tracing", true,
      "a test program was traced with CUPTI " + live::FormatCuptiVersion(process.cupti_version)};
} catch (const std::runtime_error& error) {
  return {"Tracing", false, error.what()};
}

Finding CheckInjection() {
  const char* value = std::getenv("CUDA_INJECTION64_PATH");
  const Path injected = value != nullptr ? value : "";
  std::error_code ignored;
  if (injected.filename() == live::kProbeFile && exists(injected, ignored))
    return {"Injection", true, "programs started from here load the probe"};
  return {"Injection", false,
          injected.empty() ? "programs started from here do not load the probe"
                           : fmt::format("$CUDA_INJECTION64_PATH is {}", injected.string()),
          fmt::format("for the agent to trace them, set CUDA_INJECTION64_PATH={}; `penrose run` "
                      "does so itself",
                      HelperFile(live::kProbeFile).string())};
}

Finding CheckAgent(const Path& socket) try {
  if (live::IsListening(socket)) {
    if (socket == live::AgentSocket()) return {"Agent", true, "it listens on " + socket.string()};
    return {"Agent", false,
            fmt::format("it listens on {}, where programs do not look", socket.string()),
            fmt::format("set PENROSE_SOCKET={}", socket.string())};
  }
  const std::vector<int64_t> waiting = live::ProcessesWaitingForAgent();
  return {"Agent", false,
          fmt::format("none listens on {}{}", socket.string(),
                      waiting.empty() ? ""
                                      : fmt::format("; these processes wait for one: {}",
                                                    fmt::join(waiting, ", "))),
          "start `penrose agent`, or in a container mount the socket's folder; `penrose run` "
          "needs none"};
} catch (const Error& error) {
  return {"Agent", false, error.what()};
}

Finding CheckPeer(const std::string& subject, const net::Peer& peer,
                  std::string_view settings) try {
  net::Client(peer, protocol::kMaxEncapsulatedBytes).Send({.method = "GET", .path = "/"});
  return {subject, true, peer.url + " answers"};
} catch (const Error& error) {
  return {subject, false, error.what(), fmt::format("check {} in agent.toml", settings)};
}

void CheckFleet(const Options& options, std::vector<Finding>& findings) {
  const bool is_current = SystemClock().Now() < options.directory.expires;
  findings.push_back({"Task", is_current,
                      fmt::format("{}, with keys until {}", protocol::ShortId(options.task.id()),
                                  FormatUtc(options.directory.expires)),
                      is_current ? "" : "ask the operator for a renewed directory.json"});
  const std::vector<std::string> missing_settings =
      options.requirements.SettingsToAccept(options.task.parameters());
  if (!missing_settings.empty()) {
    findings.push_back(
        {"Floor", false, "the task is weaker than this owner accepts",
         fmt::format("to accept it, put in agent.toml: {}", fmt::join(missing_settings, "; "))});
  }
  findings.push_back(
      options.route.tor_proxy
          ? CheckPeer("Tor", options.route, "tor_proxy, aggregator_url and aggregator_certificate")
          : CheckPeer("Relay", options.route, "relay_url and relay_certificate"));
  if (!options.task.parameters().needs_tokens) return;
  findings.push_back(CheckPeer("Issuer", options.issuer, "issuer_url and issuer_certificate"));
  // A key that cannot be read is a fault of the settings.
  options.ReadEnrolmentKey();
  if (findings.back().works) findings.push_back(CheckEnrolment(options, SystemClock().Now()));
}

}  // namespace

Diagnosis Diagnose(const std::optional<Path>& agent_folder, bool try_pm_sampling,
                   const Invocation& cuda_starter) {
  Diagnosis diagnosis;
  std::vector<Finding>& findings = diagnosis.findings;
  findings.push_back(CheckTracing(cuda_starter));
  Path socket = live::AgentSocket();
  std::string exporter_url;
  std::vector<Finding> of_fleet;
  try {
    if (agent_folder) {
      const Options options = ForMeasuring(Options::Load(*agent_folder), SystemClock().Now());
      socket = options.socket;
      exporter_url = options.dcgm_exporter_url;
      CheckFleet(options, of_fleet);
    }
  } catch (const Error& error) {
    of_fleet.push_back({"Settings", false, error.what()});
  }
  CheckGpus(try_pm_sampling, exporter_url, diagnosis);
  findings.push_back(CheckInjection());
  std::ranges::move(of_fleet, std::back_inserter(findings));
  findings.push_back(CheckAgent(socket));
  return diagnosis;
}

int StartCuda() {
  // A driver that hangs must not hang the doctor.
  alarm(30);
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NODELETE);
  void* init = driver != nullptr ? dlsym(driver, "cuInit") : nullptr;
  if (init == nullptr) return kNoDriver;
  return reinterpret_cast<int (*)(unsigned)>(init)(0) == 0 ? 0 : kDriverFails;
}

}  // namespace penrose::agent
