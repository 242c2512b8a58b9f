// Every kind of pass, so that another process can rebuild one from its description.
#include <stdexcept>

#include "passes/pass.hpp"

namespace unbraid {

// Each is defined in its own file under sums/.
extern const PassKind kAutocovariancePass, kBandMomentPass, kChangePass, kCompanionMomentPass,
    kCovariancePass, kCubeMomentPass, kExpansionGradientPass, kExpansionMomentPass, kFaintPass,
    kFourthMomentPass, kFramePass, kHistogramPass, kInnovationScorePass, kLaggedCovariancePass,
    kLoudnessPass, kOneUnitPass, kScoreCovariancePass, kScorePass, kScoreProductsPass,
    kWeightedMomentPass;

std::unique_ptr<Pass> read_pass(ByteReader& bytes, Index rows) {
  const auto name = bytes.take<std::string>();
  for (const PassKind* kind : {&kAutocovariancePass,
                               &kBandMomentPass,
                               &kChangePass,
                               &kCompanionMomentPass,
                               &kCovariancePass,
                               &kCubeMomentPass,
                               &kExpansionGradientPass,
                               &kExpansionMomentPass,
                               &kFaintPass,
                               &kFourthMomentPass,
                               &kFramePass,
                               &kHistogramPass,
                               &kInnovationScorePass,
                               &kLaggedCovariancePass,
                               &kLoudnessPass,
                               &kOneUnitPass,
                               &kScoreCovariancePass,
                               &kScorePass,
                               &kScoreProductsPass,
                               &kWeightedMomentPass}) {
    if (kind->name == name) return kind->read(bytes, rows);
  }
  throw std::logic_error("unknown pass " + name);
}

void Pass::add(const Tile<float>& /*tile*/, Scratch& /*scratch*/, double* /*sums*/) const {
  throw std::logic_error("this pass takes tiles of double");
}

void Pass::add(const Tile<double>& /*tile*/, Scratch& /*scratch*/, double* /*sums*/) const {
  throw std::logic_error("this pass takes tiles of float");
}

}  // namespace unbraid
