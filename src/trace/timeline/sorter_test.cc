#include "trace/timeline/sorter.h"

#include "common/base/random.h"
#include "support/fixtures.h"

namespace penrose::timeline {
namespace {

struct Item {
  bool operator==(const Item&) const = default;

  int64_t key = 0;
  int64_t arrival = 0;
};
using ItemSorter = Sorter<Item, &Item::key>;

std::vector<Item> AllOf(const Sorted<Item, &Item::key>& sorted) {
  std::vector<Item> items;
  for (const Item& item : sorted) items.push_back(item);
  return items;
}

TEST(Sorter, EqualsAStableSortInMemoryAndOnDisk) {
  SeededRandom random(1);
  // The last has more items in a run than a cursor reads at once.
  for (const auto& [count, run_items] :
       {std::pair(0, 5), {1, 5}, {10, 5}, {999, 1}, {999, 64}, {30'000, 12'000}}) {
    for (const size_t unspilled_bytes : {0, 3000, 1 << 20}) {
      ItemSorter sorter(std::make_shared<SpillStore>(DefaultScratchFolder(), unspilled_bytes),
                        run_items);
      std::vector<Item> items;
      for (int64_t i = 0; i < count; ++i)
        sorter.Add(items.emplace_back(Item{static_cast<int64_t>(random.Draw64() % 50), i}));
      std::ranges::stable_sort(items, {}, &Item::key);
      const auto sorted = sorter.Finish();
      EXPECT_TRUE(AllOf(sorted) == items) << count << " in runs of " << run_items;
      EXPECT_TRUE(AllOf(sorted) == items) << "the second time";
    }
  }
}

TEST(Sorter, MergedItemsComeAfterTheirEquals) {
  ItemSorter sorter;
  for (const int64_t key : {3, 1}) sorter.Add({key, 0});
  auto all = sorter.Finish();
  for (const int64_t key : {1, 2}) sorter.Add({key, 1});
  all.Merge(sorter.Finish());
  EXPECT_EQ(AllOf(all), (std::vector<Item>{{1, 0}, {1, 1}, {2, 1}, {3, 0}}));
}

TEST(Sorter, NeedsItsFolderOnlyPastTheBudget) {
  ItemSorter sorter(std::make_shared<SpillStore>("/no/such/folder", 2 * sizeof(Item)), 1);
  // Each round gives its memory back.
  for (int round = 0; round < 3; ++round) {
    sorter.Finish();
    sorter.Add({});
    sorter.Add({});
  }
  EXPECT_THAT([&] { sorter.Add({}); }, testing::ThrowsMessage<std::system_error>(
                                           testing::HasSubstr("scratch file in /no/such/folder")));
}

}  // namespace
}  // namespace penrose::timeline
