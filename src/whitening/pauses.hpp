// Pauses: stretches in which all sources are faint together.
#pragma once

#include <memory>
#include <unbraid/sample_source.hpp>

#include "runtime/execution.hpp"

namespace unbraid {

/// `x` less the pauses that the outputs of `unmixing` share, or null where all of it is to be used.
/// `x` must outlive the result.
///
/// A shared pause puts a sharp peak into every density. Unlike a pause of one source, it shows no
/// leak of the others, while each loud sample that happens to cross the peak adds much noise.
template <class Scalar>
std::unique_ptr<BasicSampleSource<Scalar>> without_pauses(const SampleStream& x,
                                                          const Matrix<Scalar>& unmixing,
                                                          Execution& execution);

}  // namespace unbraid
