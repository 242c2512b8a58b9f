#include "quality/diagnosis/findings.hpp"

#include <algorithm>
#include <cmath>

#include "quality/wording.hpp"

namespace unbraid {
namespace {

using Kind = Finding::Kind;
using std::to_string;

constexpr double kPoorDb = 10;
// In samples for each entry of the unmixing matrix. Between the two it depends on the sources.
constexpr Index kNeverEnough = 5;
constexpr Index kUsuallyEnough = 30;

double median(Eigen::VectorXd values) {
  std::ranges::nth_element(values, values.begin() + values.size() / 2);
  return values(values.size() / 2);
}

Finding not_instantaneous() {
  return {Kind::not_instantaneous,
          {},
          "The data is not an instantaneous mixture: the same signals reach the channels with "
          "different delays or echoes, as at microphones in a room. No unmixing matrix can "
          "separate that, so no expected SIR is offered.",
          "Do not take the components for sources. For sound, use the convolutive method: "
          "ConvolutiveICA, or --mixing room. Otherwise remove the delays first."};
}

Finding no_model_fits(Misfit misfit) {
  if (misfit == Misfit::shared_size) {
    return {Kind::no_model_fits,
            {},
            "No model of independent sources fits: even the best components stay dependent, being "
            "large at the same moments. A shared gain that changes very fast does that, and so do "
            "more sources than channels. No expected SIR is offered.",
            "Do not take the components for sources without other evidence. If the gain is known, "
            "divide it out and fit again."};
  }
  return {Kind::no_model_fits,
          {},
          "No model of independent sources fits: a hum or drift has taken up components, and the "
          "sources that lost their place are mixed into the others. No expected SIR is offered.",
          "Filter the hum or drift out of every channel alike, and fit again."};
}

Finding not_converged() {
  return {Kind::not_converged,
          {},
          "The fit ran out of iterations before it converged.",
          "Raise max_iter, or ask for fewer components."};
}

Finding outliers(Index count) {
  return {Kind::outliers,
          {},
          (count == 1 ? "1 sample is" : to_string(count) + " samples are") +
              " far larger than all others. Such outliers can bend a fit or take up a component; "
              "the figures here are for the other samples.",
          "If they are glitches, cut them out or fill them in. Only the default method and "
          "'temporal' leave them out by themselves."};
}

bool is_too_short(const Separation& separation, Index n_samples) {
  const Index entries = separation.sir_db.size() * separation.sir_db.size();
  return n_samples < std::max<Index>(kNeverEnough * entries, 100) ||
         (n_samples < kUsuallyEnough * entries && median(separation.attainable_db) < kPoorDb);
}

Finding too_few_samples(Index n_components, Index n_samples) {
  const Index wanted = std::max<Index>(kUsuallyEnough * n_components * n_components, 500);
  const auto fitting = static_cast<Index>(std::sqrt(n_samples / kUsuallyEnough));
  return {Kind::too_few_samples,
          {},
          "Too few samples: with " + to_string(n_samples) + " of them, a fit of " +
              to_string(n_components) + " components can mistake noise for sources.",
          "Record about " + to_string(wanted) + " samples" +
              (fitting >= 2 ? ", or ask for at most " + to_string(fitting) + " components." : ".")};
}

Finding unidentifiable(const std::vector<Index>& components, const Origin& origin) {
  return {
      Kind::unidentifiable, components,
      name_components(components) +
          " cannot be told apart: they look Gaussian, so any rotation of them fits as well.",
      std::string("Keep or remove them together, and do not interpret them one by one. ") +
          (origin.may_use_time() ? "More samples may separate them; so may the methods sobi and "
                                   "temporal, if their spectra differ."
                                 : "If their spectra differ, the method sobi or temporal can "
                                   "separate them.")};
}

Finding dependent_group(const std::vector<Index>& components) {
  return {Kind::dependent_group, components,
          name_components(components) +
              " stay dependent. They form a group: one source with several directions, such as a "
              "heart, or sources that are active together.",
          "Keep or remove them together. How the group is split into components means little."};
}

// The poor components that no other finding names. Those that the data would allow to be better
// come first.
void add_poor(std::vector<Finding>& findings, const Separation& separation, const Origin& origin) {
  const bool can_improve = !origin.is_efficient();
  std::vector<bool> named(separation.sir_db.size());
  for (const Finding& finding : findings) {
    for (const Index k : finding.components) named[k] = true;
  }
  std::vector<Index> missed;
  std::vector<Index> noisy;
  for (Index k = 0; k < separation.sir_db.size(); ++k) {
    if (named[k] || !(separation.sir_db(k) < kPoorDb)) continue;
    const bool is_missed = can_improve && separation.attainable_db(k) > separation.sir_db(k) + 6;
    (is_missed ? missed : noisy).push_back(k);
  }
  const auto add = [&](const std::vector<Index>& components, const char* cause,
                       const char* advice) {
    if (components.empty()) return;
    findings.push_back({Kind::poorly_separated, components,
                        name_components(components) + (components.size() == 1 ? " is" : " are") +
                            " poorly separated (expected SIR under 10 dB)" + cause,
                        advice});
  };
  add(missed, ", though the data would allow better.",
      "Fit again with the default method and all components, and let it converge.");
  add(noisy, ": the data says too little about where the sources lie.",
      "Expect other sources mixed in. Record more, or ask for fewer components.");
}

}  // namespace

std::vector<Finding> list_findings(const Diagnosis& diagnosis, const Separation& separation,
                                   const Origin& origin, Index n_samples, Index n_outliers) {
  if (!diagnosis.instantaneous) return {not_instantaneous()};
  std::vector<Finding> findings;
  if (separation.misfit != Misfit::none) findings.push_back(no_model_fits(separation.misfit));
  if (!origin.converged) findings.push_back(not_converged());
  if (n_outliers > 0) findings.push_back(outliers(n_outliers));
  if (is_too_short(separation, n_samples)) {
    findings.push_back(too_few_samples(separation.sir_db.size(), n_samples));
  }
  if (!diagnosis.unidentifiable.empty()) {
    findings.push_back(unidentifiable(diagnosis.unidentifiable, origin));
  }
  for (const auto& group : diagnosis.dependent_groups) findings.push_back(dependent_group(group));
  add_poor(findings, separation, origin);
  return findings;
}

std::string_view to_string(Finding::Kind kind) {
  constexpr std::string_view kNames[] = {"not_instantaneous", "not_converged",  "outliers",
                                         "too_few_samples",   "unidentifiable", "dependent_group",
                                         "poorly_separated",  "no_model_fits"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::string to_string(const Diagnosis& diagnosis) {
  std::string text;
  if (diagnosis.expected_sir_db.allFinite()) {
    text = "Expected signal-to-interference ratio (SIR) of each component, in dB; 20 is clean:" +
           tabulate_components(diagnosis.expected_sir_db, 1) + "\n";
  }
  if (diagnosis.findings.empty()) return text + "No problems found.";
  for (const Finding& finding : diagnosis.findings) {
    text += "- " + finding.message + "\n  What to do: " + finding.advice + "\n";
  }
  text.pop_back();
  return text;
}

}  // namespace unbraid
