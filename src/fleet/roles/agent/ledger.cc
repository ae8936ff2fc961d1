#include "fleet/roles/agent/ledger.h"

#include <cmath>

namespace penrose::agent {
namespace {

using profile::Fingerprint;

// Stands for whoever keeps a GPU busy without being listed.
constexpr int64_t kUnknownProcess = 0;
// Percentages. Less is what a desktop or the driver takes.
constexpr double kBusyUtilization = 10;
constexpr double kBusyMemory = 2;
constexpr double kShareForCounters = 0.9;

// A process whose windows held only copies counts as untraced. No other report in that cohort has
// these histograms, so the cohort would not hide them.
void EraseTraced(const profile::Layout& layout, profile::Profile& slots) {
  for (const profile::Histogram& histogram : layout.histograms()) {
    if (histogram.needs_tracing()) std::fill_n(&slots[histogram.offset], histogram.size(), 0);
  }
}

}  // namespace

Ledger::Ledger(const protocol::TaskParameters& task, Policy policy, Machine machine, Random& random)
    : task_(task), policy_(std::move(policy)), machine_(std::move(machine)), random_(&random) {
  StartPeriod();
}

void Ledger::StartPeriod() {
  books_ = std::vector<Book>(machine_.gpus.size());
  for (Book& book : books_) book.idle = std::make_unique<profile::Observer>(*task_.layout);
}

double Ledger::DrawLot() { return -std::log1p(-random_->DrawFraction()); }

Ledger::Tenant& Ledger::TenantOf(int64_t process) {
  const auto [found, is_new] = tenants_.try_emplace(process);
  if (is_new) {
    const Identity identity = process > 0 ? machine_.identify(process) : Identity();
    found->second = {identity, policy_.Allows(identity), policy_.IsPrivate(identity),
                     static_cast<uint64_t>(process)};
  }
  return found->second;
}

bool Ledger::Admit(live::Process& process) {
  const Identity identity{process.command, process.uid, process.surroundings};
  // An earlier program of this pid may have left events, so privacy is never taken back.
  Tenant& tenant = tenants_[process.id];
  tenant = {identity, policy_.Allows(identity),
            tenant.is_private || process.is_private || policy_.IsPrivate(identity), process.job,
            process.rank};
  process.is_private = tenant.is_private;
  return tenant.is_allowed;
}

Ledger::Account& Ledger::AccountOf(size_t gpu, int64_t process) {
  const auto [found, is_new] = books_.at(gpu).accounts.try_emplace(process);
  if (is_new) {
    found->second.observer = std::make_unique<profile::Observer>(*task_.layout);
    found->second.lot = DrawLot();
  }
  return found->second;
}

Ledger::Account* Ledger::OpenAccountFor(const trace::Location& location) {
  Account& account = AccountOf(location.device, location.process);
  if (account.observer->distinct_grams() < kMaxGrams) return &account;
  ++ignored_records_;
  return nullptr;
}

void Ledger::OnKernel(const trace::Kernel& kernel) {
  if (Account* account = OpenAccountFor(kernel.location)) {
    account->observer->OnKernel(kernel);
    account->has_kernels = true;
  }
}

void Ledger::OnCopy(const trace::Copy& copy) {
  if (Account* account = OpenAccountFor(copy.location)) account->observer->OnCopy(copy);
}

void Ledger::OnWindow(const trace::Window& window) {
  for (Book& book : books_) {
    const auto found = book.accounts.find(window.process);
    if (found != book.accounts.end() && found->second.observer->distinct_grams() < kMaxGrams)
      found->second.observer->OnWindow(window);
  }
}

// NVML may be unable to list processes (WSL, MIG without privilege), or list pids of another
// namespace. Then the probes say who uses a busy GPU. Empty if nothing at all is known.
std::optional<std::vector<live::Holder>> Ledger::HoldersOf(const live::GpuState& state) {
  const trace::Reading& reading = state.reading;
  std::vector<live::Holder> listed = state.holders.value_or(std::vector<live::Holder>());
  const auto is_visible = [&](const live::Holder& holder) {
    return !TenantOf(holder.pid).identity.command.empty();
  };
  if (std::ranges::any_of(listed, is_visible)) return listed;
  const bool is_busy = reading.utilization
                           ? *reading.utilization >= kBusyUtilization
                           : !state.holders && reading.memory_in_use.value_or(0) >= kBusyMemory;
  if (state.holders && listed.empty() && !is_busy) return listed;

  std::vector<live::Holder> probed;
  for (const auto& [process, account] : books_.at(reading.device).accounts) {
    if (account.has_kernels && machine_.is_connected(process)) probed.push_back({process});
  }
  if (!probed.empty() && probed.size() >= listed.size()) return probed;
  if (!listed.empty()) return listed;
  if (is_busy) return std::vector<live::Holder>{{kUnknownProcess}};
  if (reading.utilization || reading.memory_in_use) return listed;
  return std::nullopt;
}

std::optional<int64_t> Ledger::Charge(const live::GpuState& state) {
  const trace::Reading& reading = state.reading;
  Book& book = books_.at(reading.device);
  const std::optional<std::vector<live::Holder>> known = HoldersOf(state);
  const std::vector<live::Holder> holders = known.value_or(std::vector<live::Holder>());
  book.is_observed = book.is_observed || known;
  if (known && holders.empty()) book.idle->OnReading(reading);

  double total_load = 0;
  // Where NVML names nobody, a process that the lists leave out could be there unseen.
  const auto is_named = [&](const live::Holder& holder) {
    return state.holders && std::ranges::count(*state.holders, holder.pid, &live::Holder::pid) > 0;
  };
  bool are_all_allowed = policy_.AllowsEveryone() || std::ranges::all_of(holders, is_named);
  for (const live::Holder& holder : holders) {
    total_load += holder.load;
    if (!TenantOf(holder.pid).is_allowed) are_all_allowed = false;
  }
  std::optional<int64_t> measured;
  for (const live::Holder& holder : holders) {
    Account& account = AccountOf(reading.device, holder.pid);
    if (!TenantOf(holder.pid).is_allowed) continue;
    const double share =
        total_load > 0 ? holder.load / total_load : 1 / static_cast<double>(holders.size());
    const int64_t held_ns = std::llround(share * static_cast<double>(reading.duration_ns));
    account.held_ns += held_ns;
    book.active_ns += held_ns;
    if (are_all_allowed && share >= kShareForCounters) measured = holder.pid;
    const trace::Reading mode_only{.duration_ns = reading.duration_ns,
                                   .is_confidential = reading.is_confidential};
    account.observer->OnReading(measured == holder.pid ? reading : mode_only);
  }
  CloseAccounts(book, holders);
  return measured;
}

void Ledger::AddReadings(size_t gpu, int64_t process, std::span<const trace::Reading> readings) {
  for (const trace::Reading& reading : readings)
    AccountOf(gpu, process).observer->OnReading(reading);
}

// Only the best of those that have ended is kept, so memory does not grow with their number.
void Ledger::CloseAccounts(Book& book, std::span<const live::Holder> holders) {
  std::erase_if(book.accounts, [&](const auto& entry) {
    const auto& [process, account] = entry;
    if (std::ranges::count(holders, process, &live::Holder::pid) > 0 ||
        machine_.is_connected(process))
      return false;
    if (account.held_ns == 0) return true;
    const double rank = account.lot / static_cast<double>(account.held_ns);
    if (!book.closed || rank < book.closed_rank) {
      book.closed = Describe(process, account);
      book.closed_rank = rank;
    }
    return true;
  });
  std::erase_if(tenants_, [&](const auto& entry) {
    const auto has_account = [&](const Book& any) { return any.accounts.contains(entry.first); };
    return std::ranges::none_of(books_, has_account) && !machine_.is_connected(entry.first);
  });
}

Draft Ledger::Describe(int64_t process, const Account& account) {
  const Tenant& tenant = TenantOf(process);
  Draft draft{.observation = account.observer->Finish(task_.fingerprint_seed),
              .identity = tenant.identity,
              .job = tenant.job,
              .rank = tenant.rank};
  if (!account.has_kernels) {
    draft.observation.fingerprint = Fingerprint::Untraced();
    EraseTraced(*task_.layout, draft.observation.profile);
  } else if (tenant.is_private) {
    draft.observation.fingerprint = {};
  }
  return draft;
}

std::optional<Draft> Ledger::DraftOf(size_t gpu) {
  const Book& book = books_.at(gpu);
  if (!book.is_observed) return std::nullopt;
  double best_rank = book.closed ? book.closed_rank : HUGE_VAL;
  const std::pair<const int64_t, Account>* best = nullptr;
  for (const auto& entry : book.accounts) {
    if (entry.second.held_ns == 0) continue;
    const double rank = entry.second.lot / static_cast<double>(entry.second.held_ns);
    if (rank < best_rank) std::tie(best, best_rank) = std::pair(&entry, rank);
  }
  Draft draft = best != nullptr ? Describe(best->first, best->second)
                                : book.closed.value_or(Draft{book.idle->Finish(0)});
  draft.SetGpu(machine_.gpus.at(gpu).name, book.active_ns, task_);
  return draft;
}

// The least of exponential ranks is itself exponential, at the sum of their rates, whoever had it.
void Ledger::Restore(size_t gpu, Draft draft) {
  Book& book = books_.at(gpu);
  book.is_observed = true;
  book.active_ns = draft.active_ns;
  if (draft.active_ns == 0) return;
  book.closed_rank = DrawLot() / static_cast<double>(draft.active_ns);
  book.closed = std::move(draft);
}

}  // namespace penrose::agent
