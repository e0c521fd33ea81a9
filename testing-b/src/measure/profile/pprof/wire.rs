//! As much of the protocol buffer and gzip formats as writing a profile takes.

const VARINT: u64 = 0;
const LENGTH_DELIMITED: u64 = 2;

#[derive(Default)]
pub(super) struct Message(Vec<u8>);

impl Message {
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    /// Each pair is the number of a field and its value.
    pub(super) fn numbers(&mut self, fields: &[(u64, u64)]) -> &mut Self {
        for &(field, value) in fields {
            self.varint(field << 3 | VARINT);
            self.varint(value);
        }
        self
    }

    pub(super) fn bytes(&mut self, field: u64, bytes: &[u8]) -> &mut Self {
        self.varint(field << 3 | LENGTH_DELIMITED);
        self.varint(bytes.len() as u64);
        self.0.extend(bytes);
        self
    }

    pub(super) fn message(&mut self, field: u64, inner: &Self) -> &mut Self {
        self.bytes(field, &inner.0)
    }

    /// A message that has only numbers.
    pub(super) fn record(&mut self, field: u64, fields: &[(u64, u64)]) -> &mut Self {
        self.message(field, Self::default().numbers(fields))
    }

    pub(super) fn packed(&mut self, field: u64, values: &[u64]) -> &mut Self {
        let mut packed = Self::default();
        values.iter().for_each(|&value| packed.varint(value));
        self.message(field, &packed)
    }

    /// `flate2` would do this, at a twentieth of the harness's build time.
    pub(super) fn gzip(&self) -> Vec<u8> {
        const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
        let deflated = miniz_oxide::deflate::compress_to_vec(&self.0, 3);
        let trailer = [crc32(&self.0), self.0.len() as u32].map(u32::to_le_bytes);
        [&HEADER[..], &deflated, trailer.as_flattened()].concat()
    }
}

fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    !(bytes.iter()).fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}
