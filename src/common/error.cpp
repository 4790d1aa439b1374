#include "spile/error.hpp"

#include "spile/redaction.hpp"

namespace spile {

Error::Error(const Message& message)
    : std::runtime_error(
          redact_secrets(message.remedy.empty() ? message.problem : message.problem + "; " + message.remedy)),
      message_{redact_secrets(message.problem), redact_secrets(message.remedy)} {}

}  // namespace spile
