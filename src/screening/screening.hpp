// Which samples a likelihood should see, and at which level. A fit and a diagnosis both ask here.
#pragma once

#include <optional>
#include <unbraid/options.hpp>

#include "passes/abridged.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {

template <class Scalar>
struct Screened {
  /// Without silence, foreign loud stretches and shared pauses, and divided by any shared level.
  SharedStream fitted;
  /// What a model's mean, scales and patterns should describe. Loud stretches would swamp them;
  /// silence and pauses belong in them.
  SharedStream described;
  /// How many of the samples left out are far larger than all others.
  Index n_far = 0;
  /// Of `fitted`, under the options, where the screening had to make it anyway.
  std::optional<Whitening<Scalar>> whitening = {};
};

/// `in_order` is for a method that models time: it also looks for stretches and for a level.
template <class Scalar>
Screened<Scalar> screen(const SharedStream& x, bool in_order, const Options& options,
                        Execution& execution);

}  // namespace unbraid
