//! Reading a safetensors file piece by piece, so that the vocabulary's table, which is most of it, stays on disk.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    sync::Mutex,
};

use rten_simd::{SimdOp, f16};
use rten_vecmath::{ExtendInit, F16ToF32};
use safetensors::{
    Dtype,
    tensor::{Metadata, TensorInfo},
};

/// Rows of equal width, one after the other.
#[derive(Clone)]
pub struct Matrix {
    pub values: Vec<f32>,
    pub width: usize,
}

impl Matrix {
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { values: vec![0.0; height * width], width }
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn row(&self, index: usize) -> &[f32] {
        self.slice(index..index + 1)
    }

    pub fn slice(&self, rows: Range<usize>) -> &[f32] {
        &self.values[rows.start * self.width..rows.end * self.width]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.width)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.width)
    }

    /// The first row of each range.
    pub fn first_rows(&self, ranges: &[Range<usize>]) -> Self {
        Self { values: ranges.iter().flat_map(|range| self.row(range.start)).copied().collect(), width: self.width }
    }
}

pub struct Tensors {
    file: Mutex<File>,
    index: Metadata,
    data_start: u64,
}

impl Tensors {
    /// The file has matched its hash, so its header is trusted.
    pub fn open(mut file: File) -> io::Result<Self> {
        let mut length = [0; 8];
        file.rewind()?;
        file.read_exact(&mut length)?;
        let mut header = vec![0; u64::from_le_bytes(length) as usize];
        file.read_exact(&mut header)?;
        Ok(Self { index: serde_json::from_slice(&header)?, data_start: file.stream_position()?, file: file.into() })
    }

    /// Whether the open file still gives the last of its `bytes`. It does not once it is cut short or its disk is gone.
    pub fn is_readable(&self, bytes: u64) -> bool {
        let mut file = self.file.lock().expect("no panic while locked");
        file.seek(SeekFrom::Start(bytes - 1)).is_ok() && file.read_exact(&mut [0]).is_ok()
    }

    pub fn has(&self, name: &str) -> bool {
        self.index.info(name).is_some()
    }

    /// A vector is a matrix of one row.
    pub fn matrix(&self, name: &str) -> io::Result<Matrix> {
        let info = self.info(name)?;
        let values = self.read(info, 0..info.shape.iter().product())?;
        Ok(Matrix { values, width: info.shape[info.shape.len() - 1] })
    }

    pub fn vector(&self, name: &str) -> io::Result<Vec<f32>> {
        Ok(self.matrix(name)?.values)
    }

    /// Some rows of a matrix.
    pub fn gather(&self, name: &str, rows: impl Iterator<Item = usize>) -> io::Result<Matrix> {
        let info = self.info(name)?;
        let width = info.shape[1];
        let mut values = Vec::new();
        for row in rows {
            values.append(&mut self.read(info, row * width..(row + 1) * width)?);
        }
        Ok(Matrix { values, width })
    }

    fn info(&self, name: &str) -> io::Result<&TensorInfo> {
        self.index.info(name).ok_or_else(|| io::Error::other(format!("it has no tensor {name}")))
    }

    fn read(&self, info: &TensorInfo, elements: Range<usize>) -> io::Result<Vec<f32>> {
        let size = info.dtype.bitsize() / 8;
        let mut bytes = vec![0; elements.len() * size];
        {
            let mut file = self.file.lock().expect("no panic while locked");
            file.seek(SeekFrom::Start(self.data_start + (info.data_offsets.0 + elements.start * size) as u64))?;
            file.read_exact(&mut bytes)?;
        }
        match info.dtype {
            Dtype::F32 => Ok(bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value)).collect()),
            Dtype::F16 => {
                let halves: Vec<f16> =
                    bytes.as_chunks().0.iter().map(|value| f16::from_bits(u16::from_le_bytes(*value))).collect();
                let mut values = Vec::with_capacity(halves.len());
                values.extend_init(|spare| F16ToF32::new(&halves, &mut spare[..halves.len()]).dispatch());
                Ok(values)
            }
            other => Err(io::Error::other(format!("it has a tensor of type {other}"))),
        }
    }
}
