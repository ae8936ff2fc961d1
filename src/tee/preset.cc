#include "tee/preset.h"

#include <fmt/format.h>

#include <cmath>

#include "common/base/text.h"
#include "present/text.h"
#include "trace/importers/common/input.h"

namespace penrose::tee {
namespace {

constexpr std::string_view kPresetFormat = "penrose-tee-preset";
constexpr int kPresetVersion = 1;

// How a file writes a figure. A rate of null is no limit.
enum class Unit : uint8_t { kMicroseconds, kGigabytesPerSecond, kPlain };

struct Figure {
  Preset::Section section;
  const char* key;
  double* value;
  Unit unit;
  double least = unit == Unit::kGigabytesPerSecond ? 1e-3 : 0;
  double most = 1e9;
};

std::vector<Figure> FiguresOf(Preset& preset) {
  using enum Unit;
  using enum Preset::Section;
  CopyCosts& in = preset.to_device;
  CopyCosts& out = preset.to_host;
  RingCosts& ring = preset.ring;
  return {{kCopies, "to_device_gb_per_s", &in.ns_per_byte, kGigabytesPerSecond},
          {kCopies, "to_device_staged_bytes", &in.staged_bytes, kPlain},
          {kCopies, "to_device_staging_gb_per_s", &in.staging_ns_per_byte, kGigabytesPerSecond},
          {kCopies, "to_device_link_gb_per_s", &in.link_ns_per_byte, kGigabytesPerSecond},
          {kCopies, "to_host_gb_per_s", &out.ns_per_byte, kGigabytesPerSecond},
          {kCopies, "to_host_staged_bytes", &out.staged_bytes, kPlain},
          {kCopies, "to_host_staging_gb_per_s", &out.staging_ns_per_byte, kGigabytesPerSecond},
          {kCopies, "to_host_link_gb_per_s", &out.link_ns_per_byte, kGigabytesPerSecond},
          {kLaunches, "launch_us", &preset.launch_ns, kMicroseconds},
          {kLaunches, "call_us", &preset.call_ns, kMicroseconds},
          {kLaunches, "queued_us", &preset.queued_ns, kMicroseconds},
          {kLaunches, "kernel_factor", &preset.kernel_factor, kPlain, 1, 1000},
          {kRing, "seal_us", &ring.seal.fixed_ns, kMicroseconds},
          {kRing, "seal_gb_per_s", &ring.seal.ns_per_byte, kGigabytesPerSecond},
          {kRing, "open_us", &ring.open.fixed_ns, kMicroseconds},
          {kRing, "open_gb_per_s", &ring.open.ns_per_byte, kGigabytesPerSecond},
          {kRing, "bandwidth_kept", &ring.bandwidth_kept, kPlain, 1e-3, 1},
          {kRange, "cost_spread", &preset.cost_spread, kPlain, 1, 100},
          {kRange, "host_spread", &preset.host_spread, kPlain, 0, 1},
          {kRange, "kernel_spread", &preset.kernel_spread, kPlain, 0, 1}};
}

Json ValueOf(const Figure& figure) {
  double value = *figure.value;
  if (figure.unit == Unit::kGigabytesPerSecond) {
    if (value == 0) return nullptr;
    value = 1 / value;
  } else if (figure.unit == Unit::kMicroseconds) {
    value /= 1000;
  }
  value = std::clamp(value, figure.least, figure.most);
  if (value >= 1000) return std::llround(value);
  return ParseNumber(fmt::format("{:.4g}", value)).value_or(value);
}

void SetFigure(const Figure& figure, const Json& json) {
  const bool is_rate = figure.unit == Unit::kGigabytesPerSecond;
  if (is_rate && json.is_null()) {
    *figure.value = 0;
    return;
  }
  const double value = json.is_number() ? json.get<double>() : -1;
  if (value < figure.least || value > figure.most) {
    Fail("{}.{} takes a number from {} to {}", Preset::kSections.at(figure.section), figure.key,
         figure.least, figure.most);
  }
  const double scale = figure.unit == Unit::kMicroseconds ? 1000 : 1;
  *figure.value = is_rate ? 1 / value : scale * value;
}

void ReadSection(size_t section, const Json& json, Preset& preset) {
  const char* name = Preset::kSections.at(section);
  if (!json.is_object()) Fail("\"{}\" must be an object", name);
  preset.sources.at(section) = About(name, [&] { return TextMember(json, "source"); });
  if (Trim(preset.sources.at(section)).empty()) Fail("{}: \"source\" is empty", name);
  const std::vector<Figure> figures = FiguresOf(preset);
  for (const auto& item : json.items()) {
    if (item.key() == "source") continue;
    const auto figure = std::ranges::find_if(figures, [&](const Figure& known) {
      return known.section == section && known.key == item.key();
    });
    if (figure == figures.end()) Fail("{} has no figure \"{}\"", name, Excerpt(item.key()));
    SetFigure(*figure, item.value());
  }
}

// Presets are edited by hand, so a slip is worth its line.
void RequireJson(std::string_view text) try {
  const auto keep_nothing = [](int, Json::parse_event_t, Json&) { return false; };
  static_cast<void>(Json::parse(text, keep_nothing).empty());
} catch (const Json::parse_error& error) {
  Fail("line {}: it is not valid JSON",
       1 + std::ranges::count(text.substr(0, error.byte - 1), '\n'));
} catch (const Json::out_of_range&) {
  Fail("a number in it is too large");
}

std::optional<std::string_view> BuiltInText(std::string_view name) {
  const std::array texts = {H100Preset(), H200Preset(), B300Preset(), PaperPreset()};
  for (size_t i = 0; i < texts.size(); ++i) {
    if (EqualsIgnoringCase(name, kPresetNames.at(i))) return texts.at(i);
  }
  return std::nullopt;
}

}  // namespace

double CopyCosts::StagingNs(int64_t bytes) const {
  return std::min(static_cast<double>(bytes), staged_bytes) * staging_ns_per_byte;
}

double CopyCosts::DurationNs(int64_t bytes, double ordinary_ns) const {
  const double staged = std::min(static_cast<double>(bytes), staged_bytes);
  return std::max(ordinary_ns, (staged * link_ns_per_byte) +
                                   ((static_cast<double>(bytes) - staged) * ns_per_byte));
}

Preset Preset::WithCostsTimes(double factor) const {
  Preset scaled = *this;
  for (const Figure& figure : FiguresOf(scaled)) {
    if (figure.unit != Unit::kPlain) *figure.value *= factor;
  }
  scaled.kernel_factor = 1 + (factor * (kernel_factor - 1));
  scaled.ring.bandwidth_kept = 1 / (1 + (factor * ((1 / ring.bandwidth_kept) - 1)));
  return scaled;
}

std::string Preset::ToText() const {
  Preset copy = *this;
  std::string text = fmt::format("{}: {}\n", Printable(name), Printable(description));
  for (size_t section = 0; section < kSections.size(); ++section) {
    text += fmt::format("  {}: {}\n", kSections.at(section), Printable(sources.at(section)));
    present::TextTable table("<>");
    for (const Figure& figure : FiguresOf(copy)) {
      if (figure.section != section) continue;
      const Json value = ValueOf(figure);
      table.Add({fmt::format("    {}", figure.key), value.is_null() ? "no limit" : value.dump()});
    }
    text += table.ToText();
  }
  return text + '\n';
}

Json Preset::ToJson() const {
  Json json = NewDocument(kPresetFormat, kPresetVersion);
  json["name"] = name;
  json["description"] = description;
  for (size_t i = 0; i < kSections.size(); ++i) json[kSections.at(i)]["source"] = sources.at(i);
  Preset copy = *this;
  for (const Figure& figure : FiguresOf(copy))
    json[kSections.at(figure.section)][figure.key] = ValueOf(figure);
  return json;
}

Preset ParsePreset(std::string_view text) {  // NOLINT(misc-no-recursion): bases are built in.
  const Json json = ParseDocument(text, kPresetFormat, kPresetVersion);
  Preset preset;
  preset.sources.fill("None: no cost is assumed.");
  if (json.contains("base")) {
    const std::optional<std::string_view> base = BuiltInText(TextMember(json, "base"));
    if (!base) Fail("\"base\" takes one of {}", fmt::join(kPresetNames, ", "));
    preset = ParsePreset(*base);
  }
  preset.name = TextMember(json, "name");
  RequireName("a preset", preset.name);
  preset.description = json.contains("description") ? TextMember(json, "description") : "";
  constexpr auto kHeadings =
      std::to_array<std::string_view>({"format", "version", "base", "name", "description"});
  for (const auto& item : json.items()) {
    const auto* section = std::ranges::find(Preset::kSections, item.key());
    if (section != Preset::kSections.end()) {
      ReadSection(section - Preset::kSections.begin(), item.value(), preset);
    } else if (std::ranges::count(kHeadings, item.key()) == 0) {
      Fail("a preset has no section \"{}\"", Excerpt(item.key()));
    }
  }
  return preset;
}

Preset LoadPreset(const std::string& name) {
  if (const std::optional<std::string_view> text = BuiltInText(name)) return ParsePreset(*text);
  std::error_code ignored;
  if (!std::filesystem::exists(name, ignored)) {
    Fail("there is no preset \"{}\": give a file, or one of {}", Excerpt(name, 200),
         fmt::join(kPresetNames, ", "));
  }
  return About(name, [&] {
    const std::string text = trace::ReadText(name);
    RequireJson(text);
    return ParsePreset(text);
  });
}

}  // namespace penrose::tee
