// A chaotic loop in which each step's sums feed the next, so that one changed bit would soon change them all.

#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/HostBoxes.hpp"

namespace Tests {
namespace {

constexpr int steps = 1000;
constexpr int sites = 6000;
using Vector = Kokkos::View<double*>;

/// Logistic maps that are coupled through a mean. Explicit fma leaves a compiler nothing to fuse.
struct Advance {
  Vector x;
  double mean;

  KOKKOS_FUNCTION void operator()(int i) const { x(i) = Kokkos::fma(3.9 * x(i), 1 - x(i), 0.02 * mean); }
};

struct InOrder {
  Vector x;
  bool is_reversed;

  KOKKOS_FUNCTION void operator()(int i, double& sum) const { sum += x(is_reversed ? x.size() - 1 - i : i); }
};

/// Of every `stride`th site from `first` on. `mean_of(x)` may return anything from 0 to 1.
template <class MeanOf>
double last_mean(int first, int stride, const MeanOf& mean_of) {
  std::vector<double> start;
  for (int site = first; site < sites; site += stride) start.push_back((site + 0.5) / sites);
  const Vector x = to_device(start);
  double mean = 0;
  for (int step = 0; step < steps; ++step) {
    mean = mean_of(x);
    Kokkos::parallel_for("advance", x.size(), Advance{x, mean});
  }
  return mean;
}

TEST(Feedback, ThroughSumsEndsInTheSameBitsOnAnySplit) {
  const auto over = [](MPI_Comm comm) {
    return [=](const Vector& x) { return SameSum::dot(Exec(), comm, x, x) / SameSum::sum(Exec(), comm, x); };
  };
  constexpr double golden = 0x1.7f759a7471e1ap-1;
  EXPECT_TRUE(same_bits(last_mean(0, 1, over(MPI_COMM_SELF)), golden));
  EXPECT_TRUE(same_bits(last_mean(Examples::world_rank(), Examples::world_size(), over(MPI_COMM_WORLD)), golden));
}

TEST(Feedback, ThroughAScanEndsInTheSameBits) {
  if (Examples::world_rank() != 0) return;
  const Vector sums("sums", sites);
  const double mean = last_mean(0, 1, [&](const Vector& x) {
    SameSum::inclusive_scan(Exec(), x, sums);
    return to_host(Vector(sums.data() + sites - 1, 1))[0] / sites;
  });
  EXPECT_TRUE(same_bits(mean, 0x1.3306ea47ac999p-1));
}

TEST(Feedback, ThroughPlainSumsDrifts) {
  if (Examples::world_rank() != 0) return;
  const auto in_order = [](bool is_reversed) {
    return last_mean(0, 1, [=](const Vector& x) {
      double sum = 0;
      Kokkos::parallel_reduce("plain", x.size(), InOrder{x, is_reversed}, sum);
      return sum / sites;
    });
  };
  EXPECT_GT(std::abs(in_order(false) - in_order(true)), 1e-7);
}

}  // namespace
}  // namespace Tests
