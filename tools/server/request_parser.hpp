#pragma once

#include <boost/beast/http/basic_parser.hpp>

#include "server/server.hpp"

namespace opledger {

/// Fills a request from its bytes. Set `bytes_max` between the headers and the body.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  explicit RequestParser(ServerRequest& request) : request_(request) {
    header_limit(header_bytes_max);
    body_limit(UINT64_MAX);
  }

  std::size_t bytes_max = 0;

 private:
  using error_code = boost::system::error_code;
  using string_view = boost::beast::string_view;

  static constexpr std::uint32_t header_bytes_max = 32 << 10;

  void on_request_impl(boost::beast::http::verb, string_view method, string_view target, int, error_code&) override {
    request_.method = method;
    request_.target = target;
    request_.headers.reserve(8);
  }
  void on_field_impl(boost::beast::http::field, string_view name, string_view value, error_code&) override {
    request_.headers.emplace_back(name, value);
  }
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& length, error_code&) override {
    request_.body.reserve(length.value_or(0));
  }
  std::size_t on_body_impl(string_view body, error_code& error) override {
    if (request_.body.append(body).size() > bytes_max) error = boost::beast::http::error::body_limit;
    return body.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, string_view body, error_code& error) override {
    return on_body_impl(body, error);
  }
  void on_response_impl(int, string_view, int, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  ServerRequest& request_;
};

}  // namespace opledger
