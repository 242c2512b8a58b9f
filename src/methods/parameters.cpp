// Setting the methods' options by name, for front ends.
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <string>
#include <unbraid/options.hpp>

#include "methods/method.hpp"
#include "numeric/require.hpp"

namespace unbraid {
namespace {

/// One named value from the user, offered to each field of a method in turn.
class Assignment {
 public:
  Assignment(std::string_view name, const ParameterValue& value) : name_(name), value_(value) {}

  void offer(std::string_view field, bool& target) {
    if (matches(field)) target = get<bool>("true or false");
  }
  void offer(std::string_view field, double& target) {
    if (matches(field)) target = get<double>("a number");
  }
  void offer(std::string_view field, int& target) {
    if (matches(field)) target = whole(get<double>("a whole number"));
  }
  void offer(std::string_view field, std::vector<int>& target) {
    if (!matches(field)) return;
    target.clear();
    for (const double entry : get<std::vector<double>>("a list of whole numbers")) {
      target.push_back(whole(entry));
    }
  }
  void offer(std::string_view field, std::vector<Expansion>& target) {
    if (!matches(field)) return;
    target.clear();
    for (const auto& entry : get<std::vector<std::string>>("a list such as ['y', 'cos:3']")) {
      target.push_back(parse_expansion(entry));
    }
  }
  /// `choices` names the enumerators in order.
  template <class Enum>
  void offer(std::string_view field, Enum& target,
             std::initializer_list<std::string_view> choices) {
    if (matches(field)) target = static_cast<Enum>(choose(get<std::string>("a name"), choices));
  }

  void finish(Method method) const {
    require(taken_, "method '", to_string(method), "' has no parameter '", name_, "'; it has ",
            fields_.empty() ? "none" : fields_);
  }

 private:
  bool matches(std::string_view field) {
    fields_ += (fields_.empty() ? "" : ", ") + std::string(field);
    taken_ = taken_ || field == name_;
    return field == name_;
  }

  template <class T>
  [[nodiscard]] const T& get(std::string_view wanted) const {
    require(std::holds_alternative<T>(value_), "method parameter '", name_, "' must be ", wanted);
    return std::get<T>(value_);
  }

  [[nodiscard]] int whole(double value) const {
    require(value == std::floor(value) && std::abs(value) < 2e9, "method parameter '", name_,
            "' has the value ", value, "; it must be a whole number");
    return static_cast<int>(value);
  }

  [[nodiscard]] int choose(std::string_view word,
                           std::initializer_list<std::string_view> choices) const {
    std::string listed;
    int index = 0;
    for (const std::string_view choice : choices) {
      if (choice == word) return index;
      listed += (index++ == 0 ? "" : ", ") + std::string(choice);
    }
    refuse("method parameter '", name_, "' has the value '", word, "'; it must be one of ", listed);
  }

  /// "function" or "function:rate".
  [[nodiscard]] Expansion parse_expansion(std::string_view text) const {
    const std::size_t colon = text.find(':');
    Expansion expansion{static_cast<Expansion::Function>(
        choose(text.substr(0, colon), {"y", "sigmoid", "tanh", "cos", "sin", "square", "cube"}))};
    if (colon != std::string_view::npos) {
      const char* end = text.data() + text.size();
      const auto parsed = std::from_chars(text.data() + colon + 1, end, expansion.rate);
      require(parsed.ec == std::errc() && parsed.ptr == end, "the expansion '", text,
              "' must have a number after its colon");
    }
    return expansion;
  }

  std::string_view name_;
  const ParameterValue& value_;
  std::string fields_;
  bool taken_ = false;
};

}  // namespace

void set_method_parameter(Options& options, std::string_view name, const ParameterValue& value) {
  const Method method = chosen_method(options);
  Assignment assignment(name, value);
  if (method == Method::nlexp) {
    assignment.offer("expansions", options.nlexp.expansions);
    assignment.offer("search", options.nlexp.search);
    assignment.offer("lambda", options.nlexp.lambda);
  } else if (method == Method::jade_ae) {
    assignment.offer("joint_sweep", options.jade_ae.joint_sweep);
  } else if (method == Method::fastica) {
    assignment.offer("fun", options.fastica.fun, {"logcosh", "exp", "cube"});
    assignment.offer("algorithm", options.fastica.algorithm, {"symmetric", "deflation"});
    assignment.offer("alpha", options.fastica.alpha);
  } else if (method == Method::infomax) {
    assignment.offer("extended", options.infomax.extended);
    assignment.offer("ortho", options.infomax.ortho);
    assignment.offer("fun", options.infomax.fun, {"tanh", "exp", "cube"});
    assignment.offer("alpha", options.infomax.alpha);
    assignment.offer("m", options.infomax.m);
    assignment.offer("ls_tries", options.infomax.ls_tries);
    assignment.offer("lambda_min", options.infomax.lambda_min);
  } else if (method == Method::sobi) {
    assignment.offer("lags", options.sobi.lags);
  } else if (method == Method::temporal) {
    assignment.offer("max_order", options.temporal.max_order);
  }
  assignment.finish(method);
}

}  // namespace unbraid
