// The calls of the API. Each throws Problem for a request that it cannot understand.
#pragma once

#include "node/http/exchange.hpp"

namespace raa::http {

std::unique_ptr<Exchange> acquire(const Request& request, const std::string& new_owner);
std::unique_ptr<Exchange> renew_or_release(const Request& request, call::DurableOperation operation);

std::unique_ptr<Exchange> status(const Request& request);
std::unique_ptr<Exchange> watch(const Request& request);

std::unique_ptr<Exchange> terraform_lock(const Request& request, const std::string& lock);
std::unique_ptr<Exchange> terraform_unlock(const Request& request, const std::string& lock);

}  // namespace raa::http
