#include "cases/Mesh.hpp"
#include "support/ListedTerms.hpp"

namespace Cases {
namespace {

Tests::ListedTerms list_of(const Request& request, int box) {
  std::vector<Tests::TermOwner> owners;
  std::vector<Tests::ListedTerm> terms;
  for (const Particle& particle : request.particles) {
    if (particle.box != box) continue;
    const auto first = static_cast<int>(terms.size());
    for (std::size_t t = 0; t < particle.values.size(); ++t) {
      terms.push_back({{}, 0, particle.values[t]});
      std::copy(particle.offsets[t].begin(), particle.offsets[t].end(), terms.back().offset);
    }
    owners.push_back({{}, first, static_cast<int>(terms.size())});
    std::copy(particle.cell.begin(), particle.cell.end(), owners.back().cell);
  }
  return {Tests::to_device(owners), Tests::to_device(terms), request.repeat};
}

}  // namespace

Rows deposit_terms(const Request& request) {
  return on_mesh(request, [&]<int Dim>(const SameSum::Layout<Dim>& layout, const auto& field) {
    std::vector<Tests::ListedTerms> lists;
    for (const int box : layout.local_boxes()) lists.push_back(list_of(request, box));
    SameSum::Geometry<Dim> cells;
    cells.spacing.fill(1);
    const Tests::Exec exec;
    SameSum::DepositPlan plan(exec, layout, cells, SameSum::Reach(request.reach), deposit_options<Dim>(request));
    SameSum::deposit(exec, plan, lists, Tests::AddListedTerms<Dim>{}, field);
  });
}

}  // namespace Cases
