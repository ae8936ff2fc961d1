#include "cli/results_options.h"

#include "cli/output.h"
#include "fleet/roles/collector/options.h"

namespace penrose::cli {

void ResultsOptions::Declare(Command command, std::string_view default_periods) {
  command.DirOption(dir, "The collector's folder, or the one that `penrose init` made");
  command.Option("--last", "N", fields["last"],
                 fmt::format("Only the latest N periods; all; or auto, as many as the dashboard "
                             "takes (default {})",
                             default_periods));
  command.Option("--from", "WHEN", fields["from"],
                 "The first period: its number, or a date or time in UTC");
  command.Option("--to", "WHEN", fields["to"], "The last period, likewise");
  command.Option("--application", "NAME", fields["application"], "Only this application");
  command.Option("--gpu", "MODEL", fields["gpu"], "Only this GPU model");
  command.JsonFlag(json);
}

void ResultsOptions::Open(
    const std::function<void(const collector::Archive&, dashboard::Query&)>& use) const try {
  const collector::Options options = collector::Options::Load(dir);
  collector::Store store(options.database, options.task.id());
  const auto archive = collector::Archive::Of(options.task, store, options.provenance);
  dashboard::Query query(fields, archive, "--");
  use(archive, query);
} catch (const dashboard::QueryError& error) {
  throw UsageError(error.what());
}

void ResultsOptions::Print(
    const std::function<dashboard::Answer(const collector::Archive&, dashboard::Query&)>& answer)
    const {
  Open([&](const collector::Archive& archive, dashboard::Query& query) {
    query.PreferReadable();
    const auto [document, text] = answer(archive, query);
    Write(json ? ToText(document) : text);
  });
}

}  // namespace penrose::cli
