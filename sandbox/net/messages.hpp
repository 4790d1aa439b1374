#pragma once

#include "rfc/native/tags.hpp"
#include "sandbox/net/lzh.hpp"
#include "sandbox/net/socket.hpp"
#include "sandbox/system.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {

/// A client's message, whose bytes it borrows. Throws ConnectionError if that is malformed.
struct Request {
  struct InputTable {
    std::string name;
    std::optional<std::uint32_t> id;
    std::size_t width = 0;
    std::vector<rfc::native::TagRecord> rows;
  };

  /// The text of a logon is Latin-1, and that of a call UTF-16.
  Request(Bytes message, bool is_logon_message);

  /// A record that occurs once, as UTF-8.
  std::string text(rfc::native::Tag tag) const;
  /// Binds the input parameters to `call`. Throws a dump.
  void bind_input(Invocation& call) const;

  bool is_logon = false;
  std::map<rfc::native::Tag, Bytes> records;
  std::vector<std::string> requested_outputs;
  std::vector<std::pair<std::string, Bytes>> values;
  std::vector<InputTable> tables;
  std::string xml;  ///< an element for each import of a table type
};

/// State negotiated at logon.
struct Session {
  bool compresses = false;
  std::string guid;
  std::string language;
  std::string address;  ///< the server's
  int server = 0;
  bool is_websocket = false;
};

/// The rows of one table, encoded as they come.
class OutputTable {
 public:
  OutputTable(const rfc::Layout& layout, bool may_compress);
  /// Pads `row` with spaces to the row width.
  void add(Bytes row);
  void write(rfc::native::TagWriter& to, Buffer& message);
  std::uint32_t size() const { return count_; }

 private:
  bool is_compressed() const;

  std::size_t width_;
  std::size_t used_;
  std::uint32_t count_ = 0;
  std::optional<LzhWriter> lzh_;
  Buffer padded_;
  Buffer records_;
};

/// The system's attributes, which stand before the result of a logon.
void write_attributes(Buffer& out, const System& system, const Session& session, bool accepted);
void write_logon_failure(Buffer& out, const System& system, const Session& session,
                         const std::string& reason);

/// `streamed` holds the tables that did not go through `call`.
void write_result(Buffer& out, const Request& request, Invocation& call, const Session& session,
                  std::map<std::string, OutputTable>& streamed, std::chrono::nanoseconds elapsed);
void write_failure(Buffer& out, const ServerError::Details& failure, bool after_logon = false);

}  // namespace spile::sandbox
