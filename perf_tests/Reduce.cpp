#include <SameSum.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/cub.cuh>
#endif

#include "Case.hpp"
#include "common/Random.hpp"
#include "common/Runtime.hpp"

namespace Bench {

using Exec = Kokkos::DefaultExecutionSpace;

namespace {

using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
using Keys = Kokkos::View<std::int64_t*>;

struct ReduceSettings {
  explicit ReduceSettings(Case& given)
      : count(given.number("n", 1 << 24, 0, (1LL << 31) - 1)),
        spread(given.small_number("spread", 0, 0, 1000)),
        is_float(given.choice("type", {"f64", "f32"}) == "f32") {}

  std::int64_t count;
  int spread;
  bool is_float;
  std::int64_t run = 0;
};

/// Values of both signs with all their bits in use, times a power of two of up to `spread` either way.
template <class T>
struct ReduceInput {
  explicit ReduceInput(const ReduceSettings& chosen)
      : settings(chosen),
        values("values", chosen.count),
        others("others", chosen.count),
        keys("keys", chosen.run > 0 ? chosen.count : 0),
        run_keys("run_keys", keys.size()) {
    Kokkos::parallel_for("fill", Range(0, chosen.count), *this);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    Examples::Random random(i);
    const auto draw = [&] {
      const int exponent = random.between(-settings.spread, settings.spread);
      return static_cast<T>((random.uniform() - 0.3) / 0.7 * Kokkos::exp2(exponent));
    };
    values(i) = draw();
    others(i) = draw();
    if (settings.run > 0) keys(i) = i / settings.run;
  }

  ReduceSettings settings;
  Kokkos::View<T*> values;
  Kokkos::View<T*> others;  // the second factors, or the output
  Keys keys;
  Keys run_keys;
  Kokkos::View<T> result{"result"};
  Kokkos::View<std::int64_t> runs{"runs"};
};

template <class T, bool IsDot>
struct AddUp {
  const T* values;
  const T* others;

  template <class Sum>
  KOKKOS_FUNCTION void operator()(std::int64_t i, Sum& sum) const {
    sum += IsDot ? values[i] * others[i] : values[i];
  }
};

template <class T>
struct PlainScan {
  using value_type = T;
  const T* in;
  T* out;

  KOKKOS_FUNCTION void operator()(std::int64_t i, T& sum, bool is_final) const {
    sum += in[i];
    if (is_final) out[i] = sum;
  }
};

/// What a Kokkos user would write: a scan whose sums restart at each run.
template <class T>
struct PlainByKey {
  struct value_type {
    std::int64_t runs = 0;
    T sum = 0;
  };
  ReduceInput<T> in;

  static KOKKOS_FUNCTION void join(value_type& earlier, const value_type& later) {
    earlier = {earlier.runs + later.runs, later.runs > 0 ? later.sum : earlier.sum + later.sum};
  }
  KOKKOS_FUNCTION void operator()(std::int64_t i, value_type& prefix, bool is_final) const {
    join(prefix, {i == 0 || in.keys(i) != in.keys(i - 1) ? 1 : 0, in.values(i)});
    if (!is_final || (i + 1 < in.settings.count && in.keys(i) == in.keys(i + 1))) return;
    in.run_keys(prefix.runs - 1) = in.keys(i);
    in.others(prefix.runs - 1) = prefix.sum;
  }
};

template <class T>
class Variants {
 public:
  using Input = ReduceInput<T>;

  Variants(const Case& given, const ReduceSettings& settings) : given_(given), lazy_(settings) {}

  void add(const std::string& name, void (*call)(const Input&)) const {
    add_variant(given_, name, [call, lazy = lazy_] { return Prepared{[call, &in = lazy.get()] { call(in); }}; });
  }

  /// `call(storage, bytes, input, count, stream)` is one of CUB's. Its storage is allocated beforehand.
  template <class Call>
  void add_cub([[maybe_unused]] const Call& call) const {
#ifdef KOKKOS_ENABLE_CUDA
    add_variant(given_, "cub", [call, lazy = lazy_] {
      const Input& in = lazy.get();
      const auto count = static_cast<int>(in.settings.count);
      std::size_t bytes = 0;
      call(nullptr, bytes, in, count, Exec().cuda_stream());
      const Kokkos::View<char*> storage("storage", bytes);
      return Prepared{
          [=, &in, stream = Exec().cuda_stream()]() mutable { call(storage.data(), bytes, in, count, stream); }};
    });
#endif
  }

 private:
  const Case& given_;
  LazyInput<Input, ReduceSettings> lazy_;
};

#ifdef KOKKOS_ENABLE_CUDA
#define BENCH_CUB(function, ...)                                                           \
  [](void* storage, std::size_t& bytes, const Input& in, int count, cudaStream_t stream) { \
    cub::function(storage, bytes, __VA_ARGS__, count, stream);                             \
  }
#else
#define BENCH_CUB(...) nullptr
#endif

template <class T>
void add_variants(const Case& given, const ReduceSettings& settings) {
  using Input = ReduceInput<T>;
  const Variants<T> variants(given, settings);
  if (given.operation() == "sum") {
    variants.add("auto", [](const Input& in) { SameSum::sum(Exec(), in.values, in.result); });
    variants.add_cub(BENCH_CUB(DeviceReduce::Sum, in.values.data(), in.result.data()));
    variants.add("to_host", [](const Input& in) { (void)SameSum::sum(Exec(), in.values); });
    variants.add("strided", [](const Input& in) {
      const Kokkos::View<T**, Kokkos::LayoutRight> pairs(in.values.data(), in.values.size() / 2, 2);
      SameSum::sum(Exec(), Kokkos::subview(pairs, Kokkos::ALL, 0), in.result);
    });
    variants.add("kokkos", [](const Input& in) {
      T sum = 0;
      Kokkos::parallel_reduce("kokkos", Range(0, in.settings.count), AddUp<T, false>{in.values.data(), nullptr},
                              Kokkos::Sum<T>(sum));
    });
    variants.add("reducer", [](const Input& in) {
      SameSum::Accumulator<T> sum;
      Kokkos::parallel_reduce("reducer", Range(0, in.settings.count), AddUp<T, false>{in.values.data(), nullptr},
                              SameSum::Sum<T>(sum));
    });
  } else if (given.operation() == "dot") {
    variants.add("auto", [](const Input& in) { (void)SameSum::dot(Exec(), in.values, in.others); });
    variants.add("kokkos", [](const Input& in) {
      T sum = 0;
      Kokkos::parallel_reduce("kokkos", Range(0, in.settings.count), AddUp<T, true>{in.values.data(), in.others.data()},
                              Kokkos::Sum<T>(sum));
    });
  } else if (given.operation() == "inclusive_scan") {
    variants.add("auto", [](const Input& in) { SameSum::inclusive_scan(Exec(), in.values, in.others); });
    variants.add_cub(BENCH_CUB(DeviceScan::InclusiveSum, in.values.data(), in.others.data()));
    variants.add("kokkos", [](const Input& in) {
      Kokkos::parallel_scan("kokkos", Range(0, in.settings.count), PlainScan<T>{in.values.data(), in.others.data()});
    });
  } else {
    variants.add("auto", [](const Input& in) {
      SameSum::reduce_by_key(Exec(), in.keys, in.values, in.run_keys, in.others, in.runs);
    });
    variants.add_cub(BENCH_CUB(DeviceReduce::ReduceByKey, in.keys.data(), in.run_keys.data(), in.values.data(),
                               in.others.data(), in.runs.data(), cuda::std::plus<>{}));
    variants.add("kokkos", [](const Input& in) {
      Kokkos::parallel_scan("kokkos", Range(0, in.settings.count), PlainByKey<T>{in});
    });
  }
}

}  // namespace

void add_reduce_case(Case& given) {
  ReduceSettings settings(given);
  if (given.operation() == "reduce_by_key") settings.run = given.number("run", 8, 1, 1LL << 31);
  settings.is_float ? add_variants<float>(given, settings) : add_variants<double>(given, settings);
}

void add_allreduce_case(Case& given) {
  const auto count = given.small_number("n", 1024, 0, 1 << 28);
  for (const std::string variant : {"auto", "mpi"}) {
    add_variant(given, variant, [=] {
      std::vector<double> values(count);
      Examples::Random random(Examples::world_rank());
      for (double& value : values) value = random.rough(3);
      return Prepared{[=, sums = values, is_exact = variant == "auto"]() mutable {
        if (is_exact) return SameSum::allreduce(MPI_COMM_WORLD, values.data(), sums.data(), count);
        MPI_Allreduce(values.data(), sums.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      }};
    });
  }
}

}  // namespace Bench
