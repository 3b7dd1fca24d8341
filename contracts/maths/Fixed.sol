// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {signed} from "./Integers.sol";

int256 constant ONE = 1e18;

/// Functions of numbers with 18 decimals. Each follows its formula step by step, because the game's
/// results depend on how they round. kamigym/world/fixed_point.py has the same on Python's integers.
library Fixed {
    /// The fractions of 2^(2^-j) for j = 1..64, in 64 bits each.
    bytes private constant ROOTS_OF_TWO =
        hex"6a09e667f3bcc909_306fe0a31b7152df_172b83c7d517adce_0b5586cf9890f62a"
        hex"059b0d31585743ae_02c9a3e778060ee7_0163da9fb33356d8_00b1afa5abcbed61"
        hex"0058c86da1c09ea2_002c605e2e8cec50_00162f3904051fa1_000b175effdc76ba"
        hex"00058ba01fb9f96d_0002c5cc37da9492_000162e525ee0547_0000b17255775c04"
        hex"000058b91b5bc9ae_00002c5c89d5ec6d_0000162e43f4f831_00000b1721bcfc9a"
        hex"0000058b90cf1e6e_000002c5c863b73f_00000162e430e5a2_000000b172183551"
        hex"00000058b90c0b49_0000002c5c8601cc_000000162e42fff0_0000000b17217fbb"
        hex"000000058b90bfce_00000002c5c85fe3_0000000162e42ff1_00000000b17217f8"
        hex"0000000058b90bfc_000000002c5c85fe_00000000162e42ff_000000000b17217f"
        hex"00000000058b90c0_0000000002c5c860_000000000162e430_0000000000b17218"
        hex"000000000058b90c_00000000002c5c86_0000000000162e43_00000000000b1721"
        hex"0000000000058b91_000000000002c5c8_00000000000162e4_000000000000b172"
        hex"00000000000058b9_0000000000002c5d_000000000000162e_0000000000000b17"
        hex"000000000000058c_00000000000002c6_0000000000000163_00000000000000b1"
        hex"0000000000000059_000000000000002c_0000000000000016_000000000000000b"
        hex"0000000000000006_0000000000000003_0000000000000001_0000000000000001";

    /// One step of Horner's rule, with 96 binary places.
    function step(int256 total, int256 z, int256 term) private pure returns (int256) {
        return ((total * z) >> 96) + term;
    }

    function topBit(uint256 x) private pure returns (uint256 position) {
        for (uint256 width = 128; width > 0; width >>= 1) {
            if (x >> (position + width) > 0) position += width;
        }
    }

    /// Remco Bloemen's rational approximation.
    function ln(int256 x) internal pure returns (int256) {
        require(x > 0);
        int256 k = int256(topBit(uint256(x))) - 96;
        int256 z = k >= 0 ? x >> uint256(k) : x << uint256(-k);
        int256 p = step(z + 3273285459638523848632254066296, z, 24828157081833163892658089445524);
        p = step(p, z, 43456485725739037958740375743393);
        p = step(p, z, -11111509109440967052023855526967);
        p = step(p, z, -45023709667254063763336534515857);
        p = step(p, z, -14706773417378608786704636184526);
        p = p * z - (795164235651350426258249787498 << 96);
        int256 q = step(z + 5573035233440673466300451813936, z, 71694874799317883764090561454958);
        q = step(q, z, 283447036172924575727196451306956);
        q = step(q, z, 401686690394027663651624208769553);
        q = step(q, z, 204048457590392012362485061816622);
        q = step(q, z, 31853899698501571402653359427138);
        q = step(q, z, 909429971244387300277376558375);
        return (
            (p / q) * 1677202110996718588342820967067443963516166
                + k * 16597577552685614221487285958193947469193820559219878177908093499208371
                + 600920179829731861736702779321621459595472258049074101567377883020018308
        ) >> 174;
    }

    /// The companion of `ln`.
    function exp(int256 x) internal pure returns (int256) {
        if (x <= -42139678854452767551) return 0;
        require(x < 135 * ONE);
        int256 ln2 = 54916777467707473351141471128;
        int256 u = (x << 78) / 5 ** 18;
        int256 k = ((u << 96) / ln2 + 2 ** 95) >> 96;
        int256 z = u - k * ln2;
        int256 y = step(z + 1346386616545796478920950773328, z, 57155421227552351082224309758442);
        int256 p = step(y + z - 94201549194550492254356042504812, y, 28719021644029726153956944680412240);
        p = p * z + (4385272521454847904659076985693276 << 96);
        int256 q = step(z - 2855989394907223263936484059900, z, 50020603652535783019961831881945);
        q = step(q, z, -533845033583426703283633433725380);
        q = step(q, z, 3604857256930695427073651918091429);
        q = step(q, z, -14423608567350463180887372962807573);
        q = step(q, z, 26449188498355588339934803723976023);
        uint256 scaled = uint256(p / q) * 3822833074963236453042738258902158003155416615667;
        return int256(scaled >> uint256(195 - k));
    }

    /// One bit of the result for each squaring.
    function log2(int256 x) internal pure returns (int256 result) {
        require(x > 0);
        if (x < ONE) return -log2(ONE * ONE / x);
        uint256 whole = topBit(uint256(x / ONE));
        result = int256(whole) * ONE;
        int256 y = x >> whole;
        unchecked {
            for (int256 weight = ONE / 2; weight > 0 && y != ONE; weight >>= 1) {
                y = y * y / ONE;
                if (y >= 2 * ONE) (y, result) = (y >> 1, result + weight);
            }
        }
    }

    /// One factor for each bit of the fraction.
    function exp2(int256 x) internal pure returns (int256) {
        if (x < 0) return x < -59794705707972522261 ? int256(0) : ONE * ONE / exp2(-x);
        require(x < 192 * ONE);
        uint256 bits = uint256((x << 64) / ONE);
        uint256 result = 1 << 191;
        bytes memory roots = ROOTS_OF_TWO;
        unchecked {
            for (uint256 j; j < 64; ++j) {
                if ((bits >> (63 - j)) & 1 == 0) continue;
                uint256 fraction;
                assembly ("memory-safe") {
                    fraction := shr(192, mload(add(add(roots, 32), shl(3, j))))
                }
                result += (result * fraction) >> 64;
            }
        }
        return int256((result * 1e18) >> (191 - (bits >> 64)));
    }

    function power(int256 base, int256 exponent) internal pure returns (int256) {
        if (base == ONE || exponent == 0) return ONE;
        return exponent == ONE ? base : exp2(log2(base) * exponent / ONE);
    }

    /// How far stat `x` outweighs stat `y`: the normal distribution function of ln(x / y), by the
    /// `erfc` fit of Numerical Recipes.
    function advantage(uint256 x, uint256 y) internal pure returns (uint256) {
        require(y > 0);
        int256 u = -(ln(ONE * signed(x) / signed(y)) * ONE / 1414213562373095048);
        if (u == 0) return 0.5e18;
        int256 distance = u < 0 ? -u : u;
        if (distance >= 6.24e18) return u > 0 ? 0 : 1e18;
        int256 tau = ONE * ONE / (ONE + distance / 2);
        int256[9] memory terms = [
            int256(17087277), -82215223, 148851587, -113520398, 27886807,
            -18628806, 9678418, 37409196, 100002368
        ];
        int256 series;
        for (uint256 i; i < terms.length; ++i) {
            series = tau * (terms[i] * 1e10 + series) / ONE;
        }
        int256 tail = tau * exp(series - u * u / ONE - 126551223e10) / ONE;
        return uint256(u > 0 ? tail : 2 * ONE - tail) / 2;
    }
}
