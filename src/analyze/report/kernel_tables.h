#pragma once

#include "analyze/analysis.h"
#include "analyze/report/figures.h"

// Kernel time by class, library, family, name and launch shape. Rows with the most time come first.
namespace penrose::analyze {

// A row takes some kilobytes, and programs with dynamic shapes can have any number of shapes.
constexpr size_t kMostShapes = 20'000;

struct KernelTime {
  int64_t kernels = 0;
  OptionalTime kernel_ns;
  // Of all kernel time, where tracing windows count for the time that they stand for.
  OptionalNumber share;
  Wide weighted_ns = 0;
};
KernelTime TotalKernelTime(const Model& model);

// The mean of what a step launched. Empty without steps.
struct KernelsPerStep {
  OptionalTime step_ns;
  OptionalNumber step_kernels;
};

struct ClassRow : KernelTime, KernelsPerStep {
  std::string kernel_class;
};
std::vector<ClassRow> ClassRows(const Model& model, const Steps& steps);
Table<ClassRow> ClassTable();

struct LibraryRow : KernelTime {
  std::string library;
};
std::vector<LibraryRow> LibraryRows(const Model& model);
Table<LibraryRow> LibraryTable();

struct FamilyRow : KernelTime {
  std::string family;
  std::string library;
  std::string kernel_class;
};
std::vector<FamilyRow> FamilyRows(const Model& model);
Table<FamilyRow> FamilyTable();

struct KernelRow : KernelTime, KernelsPerStep {
  std::string name;
  std::string short_name;
  std::string kernel_class;
  std::string family;
  int64_t shapes = 0;
  std::optional<Spread> spread;
};
std::vector<KernelRow> KernelRows(const Model& model, const Steps& steps);
Table<KernelRow> KernelTable();

// A kernel, and the dimensions that it was launched with.
struct LaunchShape {
  std::string name;
  std::string short_name;
  std::string kernel_class;
  std::optional<trace::Axes> grid;
  std::optional<trace::Axes> block;
  // Its model, if the traces have several.
  std::optional<std::string> gpu;
};
LaunchShape LaunchShapeOf(const Model::Group& group);
Table<LaunchShape> LaunchShapeColumns();

struct ShapeRow : KernelTime, LaunchShape {
  std::optional<Spread> spread;
  std::optional<int64_t> outliers;
  // The operators and input shapes that it serves.
  int64_t operator_shapes = 0;
  // In the model.
  uint32_t group = 0;
};
std::vector<ShapeRow> ShapeRows(const Model& model, const Attribution& attribution);
Table<ShapeRow> ShapeTable();

// Indices into the model's groups, in the order of ShapeRows().
std::vector<uint32_t> KernelGroupsByTime(const Model& model);

}  // namespace penrose::analyze
