// Infomax: maximum likelihood with a fixed density, by preconditioned L-BFGS.
#pragma once

#include "methods/method.hpp"

namespace unbraid {

Solution<double> infomax(const Problem<double>& problem);

}  // namespace unbraid
