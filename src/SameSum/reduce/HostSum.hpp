#pragma once

#include "SameSum/exact/HostSummer.hpp"
#include "SameSum/reduce/Recipe.hpp"

namespace SameSum::Impl {

/// Collects one host thread's items into batches.
template <class Item>
class HostBatcher {
 public:
  template <class Chunk>
  void add(const Chunk& chunk) {
    for (int done = 0; done < chunk.count;) {
      const auto run = chunk.run_at(done);
      const int length = std::min(run.count, items_per_batch - held_);
      for (int i = 0, held = held_; i < length; ++i) {
        const Item item = run(i);
        for (int part = 0; part < parts; ++part)
          for (int n = 0; n < count; ++n) put_in_batch(item, part, n, batches_[part], n * items_per_batch + held + i);
      }
      done += length;
      if ((held_ += length) == items_per_batch) add_batches();
    }
  }

  void add_to(WideSum* totals) {
    if (held_ > 0) {
      for (auto& batch : batches_)
        for (int n = 0; n < count; ++n)
          for (int i = held_; i < items_per_batch; ++i) clear_in_batch<Item>(batch, n * items_per_batch + i);
      add_batches();
    }
    for (int part = 0; part < parts; ++part) summers_[part].add_to(totals[part]);
  }

 private:
  static constexpr int parts = Recipe<Item>::parts;
  static constexpr int count = Recipe<Item>::count;
  static constexpr int items_per_batch = HostSummer::batch_length / count;

  void add_batches() {
    for (int part = 0; part < parts; ++part) {
      if constexpr (Recipe<Item>::has_factors) {
        summers_[part].add_products(batches_[part]);
      } else {
        summers_[part].add(batches_[part]);
      }
    }
    held_ = 0;
  }

  alignas(64) double batches_[parts][batch_length_for<Item>(HostSummer::batch_length)];
  HostSummer summers_[parts];
  int held_ = 0;
};

template <class Exec, class Source>
void add_on_host(const char* label, const Exec& exec, const Source& source, WideSum* totals) {
  const std::int64_t chunks = source.chunks();
  for_each_worker(label, exec, [&](std::int64_t worker, std::int64_t workers) {
    const std::int64_t each = (chunks + workers - 1) / workers;
    if (worker * each >= chunks) return;
    HostBatcher<typename Source::Item> batcher;
    constexpr int ahead = 4;
    for (auto number = worker * each; number < std::min(chunks, (worker + 1) * each); ++number) {
      if (number + ahead < chunks) source.chunk(number + ahead).fetch(0, 1);
      batcher.add(source.chunk(number));
    }
    batcher.add_to(totals);
  });
}

}  // namespace SameSum::Impl
