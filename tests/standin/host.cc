// A stand-in CUDA program. It launches a replay file's work in a loop, at the recorded times, and
// prints a result that depends on nothing else.
//
//   standin_host REPLAY [loops=N] [windows=N] [threads=N] [status=N] [skip=FRACTION]
//                [scatter=SEED] [ACT...]
//
// It ends after `loops` loops, or just after `windows` tracing windows. Each line of REPLAY has the
// members of standin::Work in order, with start_ns from 0. The ACTs are described in Host.
#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <deque>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "kineto.h"
#include "standin.h"

namespace standin {
namespace {

#define CUPTI(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(dlopen("libcupti.so.13", RTLD_NOW), #function))

#define KINETO(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(dlopen("libkineto.so", RTLD_NOW), #function))

bool IsTraced() { return !Setting("CUDA_INJECTION64_PATH").empty(); }

Tracing CurrentTracing() {
  return CurrentHooks() != nullptr ? CurrentHooks()->tracing() : Tracing::kNeverAttached;
}

// A profiler that looks CUPTI's functions up by name, as XLA's does.
class OwnProfiler {
 public:
  static void Start(bool has_own_clock) {
    if (has_own_clock) CUPTI(cuptiActivityRegisterTimestampCallback)([] { return Now() / 7; });
    CUPTI(cuptiActivityRegisterCallbacks)(Lend, Count);
    CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }

  // Of those called "late".
  static int Finish() {
    CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return kernels;
  }

 private:
  static void Lend(uint8_t** buffer, size_t* size, size_t*) {
    *size = size_t{1} << 20;
    *buffer = static_cast<uint8_t*>(std::malloc(*size));
  }

  static void Count(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid) {
    const auto next = CUPTI(cuptiActivityGetNextRecord);
    for (CUpti_Activity* record = nullptr; next(buffer, valid, &record) == CUPTI_SUCCESS;) {
      if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
          std::string_view(reinterpret_cast<CUpti_ActivityKernel9*>(record)->name) == "late")
        ++kernels;
    }
    std::free(buffer);
  }

  static inline std::atomic<int> kernels = 0;
};

class Host {
 public:
  explicit Host(const std::vector<std::string>& arguments) {
    for (const std::string& word : arguments)
      options_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    windows_ = Number("windows", HUGE_VAL);
    std::ifstream file(arguments.at(0));
    for (Work work; file >> work.type >> work.start_ns >> work.duration_ns >> work.device >>
                    work.stream >> work.amount >> work.block >> work.registers >> work.shared >>
                    work.graph >> std::ws;) {
      std::getline(file, names_.emplace_back());
      work.name = names_.back();
      replay_.push_back(work);
      // One that outlasts the loop is a kernel that never ends.
      if (work.duration_ns < 100'000'000'000)
        loop_ns_ = std::max(loop_ns_, work.start_ns + work.duration_ns + 1000);
    }
  }

  int Run() {
    BeforeCuda();
    cuInit(0);
    Pause();
    std::vector<std::jthread> others;
    for (int thread = 1; thread < Number("threads", 1); ++thread)
      others.emplace_back([this, thread] { Loop(thread, 0); });
    const uint64_t result = Does("scatter") ? LoopInPieces() : Loop(0, Number("skip", 0));
    if (Does("wait_during_capture")) WaitDuringCapture();
    if (Does("windows")) LetRecordsOut();
    others.clear();
    if (Does("kineto")) Host(*this).ProfileWithKineto();
    if (has_profiler_) std::cout << "own profiler saw " << OwnProfiler::Finish() << '\n';
    for (const int end : pair_) {
      char byte = 0;
      if (end >= 0) std::cout << "own socket has " << recv(end, &byte, 1, MSG_DONTWAIT) << '\n';
    }
    std::cout << "result " << result << '\n' << std::flush;
    if (Does("linger")) Host(*this).Linger();
    if (Does("crash")) static_cast<void>(raise(SIGKILL));
    if (Does("quick_exit")) _exit(3);
    return static_cast<int>(Number("status", 0));
  }

 private:
  bool Does(const std::string& act) const { return options_.contains(act); }
  double Number(const std::string& name, double fallback) const {
    return Does(name) ? std::stod(options_.at(name)) : fallback;
  }

  std::string Word(const std::string& name) const { return Does(name) ? options_.at(name) : ""; }

  // synchronize[=stream|event]
  void Synchronize() const {
    if (Word("synchronize") == "stream") {
      cuStreamSynchronize(nullptr);
    } else if (Word("synchronize") == "event") {
      cuEventSynchronize(nullptr);
    } else if (Does("synchronize")) {
      cuCtxSynchronize();
    }
  }

  // pause=SECONDS launches nothing at first. With `capture` that time goes into a stream capture.
  void Pause() const {
    const std::chrono::duration<double> length(Number("pause", 0));
    if (!Does("capture")) {
      std::this_thread::sleep_for(length);
      return;
    }
    CallDriver(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2);
    const auto end = std::chrono::steady_clock::now() + length;
    while (std::chrono::steady_clock::now() < end) {
    }
    CallDriver(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture);
  }

  static void CallDriver(CUpti_CallbackId id) {
    if (Hooks* hooks = CurrentHooks()) hooks->OnCall(id);
  }

  // Once a window has closed, another thread waits for its stream in the middle of a capture.
  static void WaitDuringCapture() {
    usleep(200'000);
    CallDriver(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2);
    std::jthread([] { cuStreamSynchronize(nullptr); }).join();
    CallDriver(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture);
    cuCtxSynchronize();
  }

  void StartProfiling() {
    KINETO(StartKineto)(Word("kineto") == "old");
    launched_.emplace();
  }

  // kineto=old|new when=before|during|between|detached says where it starts, among the windows.
  void ProfileWithKineto() {
    const std::map<std::string, Tracing> moments = {{"during", Tracing::kInWindow},
                                                    {"between", Tracing::kAttached},
                                                    {"detached", Tracing::kDetached}};
    options_["loops"] = "4";
    if (!launched_) {
      // The moment must last, so that a window has records when the profiler starts in it.
      for (int seen = 0; IsTraced() && seen < 2;) {
        Loop(0, 0);
        seen = CurrentTracing() == moments.at(Word("when")) ? seen + 1 : 0;
      }
      StartProfiling();
    }
    options_["loops"] = "400";
    Loop(0, 0);
    std::vector<Interval> recorded;
    KINETO(StopKineto)(recorded);
    std::ranges::sort(recorded);
    const std::vector<Interval> launched = launched_.value_or(std::vector<Interval>());
    const auto right = std::ranges::count_if(launched, [&](const Interval& kernel) {
      const auto to_tick = [](uint64_t time) { return time - (time % kKinetoTickNs); };
      return std::ranges::binary_search(recorded,
                                        Interval(to_tick(kernel.first), to_tick(kernel.second)));
    });
    std::cout << "Kineto timed " << right << " of " << launched.size() << " kernels\n";
  }

  void BeforeCuda() {
    if (Does("load")) dlopen(options_.at("load").c_str(), RTLD_NOW);
    if (Does("kineto")) dlopen("libkineto.so", RTLD_NOW);
    if (Word("when") == "before") StartProfiling();
    if (Does("subscribed")) Subscribe();
    if (Does("profile_from_start")) OwnProfiler::Start(false);
    const std::string nvtx = Setting("NVTX_INJECTION64_PATH");
    if (!nvtx.empty()) {
      reinterpret_cast<int (*)(void*)>(
          dlsym(dlopen(nvtx.c_str(), RTLD_NOW), "InitializeInjectionNvtx2"))(nullptr);
    }
  }

  static void Ignore(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}

  static CUpti_SubscriberHandle Subscribe() {
    CUpti_SubscriberHandle handle = nullptr;
    while (CUPTI(cuptiSubscribe)(&handle, Ignore, nullptr) != CUPTI_SUCCESS) usleep(1000);
    return handle;
  }

  // The child launches nothing, and runs the exit handlers.
  static void Fork() {
    const pid_t child = fork();
    if (child == 0) std::exit(7);
    int status = 0;
    waitpid(child, &status, 0);
    std::cout << "child " << status << '\n' << std::flush;
  }

  // Kills the program if another of its threads has the signal unblocked.
  static void TakeSignal() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    kill(getpid(), SIGUSR1);
    usleep(20'000);
    int signal = 0;
    sigwait(&signals, &signal);
    std::cout << "signal " << signal << '\n' << std::flush;
  }

  // A socket that the program opens gets the number that the probe's had.
  void ReuseDescriptors() {
    close_range(3, ~0U, 0);
    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair_.data());
  }

  // As XLA's profiler does, tries only once.
  static void SubscribeInWindow() {
    while (IsTraced() && CurrentTracing() == Tracing::kInWindow) usleep(200);
    while (IsTraced() && CurrentTracing() != Tracing::kInWindow) usleep(200);
    CUpti_SubscriberHandle handle = nullptr;
    std::cout << "subscribing gave " << CUPTI(cuptiSubscribe)(&handle, Ignore, nullptr) << '\n';
  }

  // Holds the subscription meanwhile, so that no window can open.
  static void ProfileBetweenWindows() {
    for (bool is_between = false; !is_between;) {
      while (IsTraced() && CurrentTracing() != Tracing::kAttached) usleep(1000);
      // The last window may still be closing, and the next may open.
      usleep(20'000);
      auto* const handle = Subscribe();
      is_between = !IsTraced() || CurrentTracing() == Tracing::kAttached;
      if (is_between) OwnProfiler::Start(false);
      CUPTI(cuptiUnsubscribe)(handle);
    }
  }

  void ActHalfway() {
    if (Does("fork")) Fork();
    if (Does("signal")) TakeSignal();
    if (Does("close_all")) ReuseDescriptors();
    if (Does("subscribe")) Subscribe();
    if (Does("subscribe_in_window")) SubscribeInWindow();
    if (Does("profile_between")) ProfileBetweenWindows();
    has_profiler_ = Does("profile") || Does("profile_between");
    if (Does("profile")) OwnProfiler::Start(Does("own_clock"));
  }

  bool HasHadItsWindows() const {
    return CurrentHooks() != nullptr && CurrentHooks()->windows_closed() >= windows_;
  }

  // Returns early if the program is to end.
  bool SleepUntil(uint64_t time) const {
    constexpr uint64_t kNap = 5'000'000;
    for (uint64_t now = Now(); time > now + 200'000; now = Now()) {
      if (HasHadItsWindows()) return false;
      std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(time - now, kNap)));
    }
    return true;
  }

  void LetRecordsOut() const {
    for (int i = 0; i < 30; ++i) {
      usleep(10'000);
      Synchronize();
    }
  }

  // Jumps after each window, so that windows in quick succession sample the loop as those do that
  // are minutes apart. For one thread only.
  uint64_t LoopInPieces() {
    std::mt19937_64 random(static_cast<uint64_t>(Number("scatter", 0)));
    const auto last = static_cast<int>(windows_);
    for (int window = 1; window <= last; ++window) {
      windows_ = window;
      Loop(0, std::uniform_real_distribution<>()(random));
    }
    return 0;
  }

  // Works on until standard input closes, so that a test can wait for what it expects.
  void Linger() {
    options_ = {{"loops", "10"}, {Does("synchronize") ? "synchronize" : "", Word("synchronize")}};
    launched_.reset();
    for (pollfd input{STDIN_FILENO, POLLIN}; poll(&input, 1, 0) == 0;) Loop(0, 0);
  }

  void Launch(const Work& work) {
    if (Hooks* hooks = CurrentHooks()) hooks->OnWork(work);
    if (launched_) launched_->emplace_back(work.start_ns, work.start_ns + work.duration_ns);
  }

  uint64_t Loop(int thread, double skip) {
    const auto loops = static_cast<uint64_t>(Number("loops", 1e15));
    const auto skipped = static_cast<uint64_t>(skip * static_cast<double>(loop_ns_));
    const bool synchronizes = Does("synchronize");
    uint64_t base = Now() - skipped;
    uint64_t result = 0;
    for (uint64_t loop = 0; loop < loops && !HasHadItsWindows(); ++loop, base += loop_ns_) {
      if (thread == 0 && loop == loops / 2) ActHalfway();
      for (Work work : replay_) {
        if (loop == 0 && work.start_ns < skipped) continue;
        result = (result * 31) + work.start_ns + work.name.size();
        work.start_ns += base;
        work.stream += 100 * thread;
        if (thread == 0 && has_profiler_) work.name = "late";
        if (!SleepUntil(work.start_ns) || HasHadItsWindows()) break;
        Launch(work);
      }
      if (synchronizes) Synchronize();
    }
    if (!Does("windows")) SleepUntil(base + 300'000);
    return result;
  }

  std::map<std::string, std::string> options_;
  std::deque<std::string>& names_ = *new std::deque<std::string>;
  std::vector<Work> replay_;
  uint64_t loop_ns_ = 0;
  double windows_;
  bool has_profiler_ = false;
  // Since Kineto started.
  std::optional<std::vector<Interval>> launched_;
  std::array<int, 2> pair_ = {-1, -1};
};

}  // namespace
}  // namespace standin

int main(int argc, char** argv) { return standin::Host({argv + 1, argv + argc}).Run(); }
