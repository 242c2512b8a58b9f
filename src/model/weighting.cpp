#include "model/weighting.hpp"

#include "constraints/forms.hpp"
#include "passes/memory_source.hpp"

namespace unbraid {

Options without_weightless(Options options) {
  const Index n_samples = options.sample_weight.size();
  if (options.constraints.empty() || (options.sample_weight.array() > 0).all()) return options;
  std::vector<Index> kept;
  for (Index t = 0; t < n_samples; ++t) {
    if (options.sample_weight(t) > 0) kept.push_back(t);
  }
  const auto rows_kept = [&](const SampleBlock& block) {
    return memory_source(block)->gather(kept);
  };
  for (Constraint& constraint : options.constraints) {
    if (auto* reference = std::get_if<Reference>(&constraint)) {
      reference->signal = rows_kept(signal_column(*reference, n_samples));
    } else if (auto* source = std::get_if<Source>(&constraint)) {
      require_shape(*source, n_samples);
      source->form = transposed(rows_kept(transposed(rows_kept(source->form))));
    }
  }
  return options;
}

}  // namespace unbraid
