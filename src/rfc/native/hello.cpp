#include "rfc/native/hello.hpp"

namespace spile::rfc::native {

Hello Hello::parse(Bytes payload) {
  Cursor in(payload);
  Hello hello;
  hello.version = in.u8();
  hello.type = in.u8();
  std::ranges::copy(in.take(4), hello.address.begin());
  hello.program = decode_padded_field(in.skip(4).take(10));
  hello.code_page = decode_padded_field(in.take(4));
  hello.gateway_flags = in.skip(5).u8();
  hello.host = decode_padded_field(in.take(8));
  hello.capabilities = in.skip(17).u8();
  hello.return_code = in.skip(2).u32();
  return hello;
}

void Hello::write(Buffer& out) const {
  Writer to(out);
  to.u8(version).u8(type).bytes(address).fill(4).write_padded(program, 9, 0).u8(0);
  to.write_padded(code_page, 4)
      .fill(5)
      .u8(gateway_flags)
      .write_padded(host, 8)
      .write_padded(program, 8)
      .fill(8, ' ');
  to.u8(6).u8(capabilities).u16(0xffff).u32(return_code).fill(2);
}

}  // namespace spile::rfc::native
