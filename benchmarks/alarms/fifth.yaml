- name: tenure
  folder: staff
  request: How long have current staff been with us, at the end of 2025?
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    now = staff[staff['Leaving reason'].isna()].assign(Years=lambda t: (pd.Timestamp('2025-12-31') - t['Start date']).dt.days / 365.25)
    print(now.Years.describe().round(1))
    print((now.Years >= 10).sum(), (now.Years < 2).sum())
    print(now.groupby('Department').Years.mean().round(1).sort_values())
  answer: The 116 current staff have been here **6.4 years** on average (median 6.5), from 1.2 to 11 years.
    17 (15%) have 10 years or more, and 16 have under 2. Support has the longest service (7.4 years) and
    Engineering the shortest (5.8).

- name: payroll by site
  folder: staff
  request: Payroll by site?
  steps:
  - |-
    SELECT d.Site, count(*) AS People, sum(s.Salary) AS Payroll, round(avg(s.Salary)) AS Average
    FROM 'staff.xlsx' s LEFT JOIN 'departments.csv' d USING (Department) WHERE s."Leaving reason" IS NULL GROUP BY 1 ORDER BY 3 DESC
  answer: |-
    Current payroll is £5,697,100 for 116 people.

    - **Cork**: £3,411,500 (60%), 70 people, £48,736 each
    - **Leeds**: £2,285,600 (40%), 46 people, £49,687 each

    Leeds pays about £950 more per head.

- name: a crosstab of shares
  folder: staff
  request: Is the gender mix the same in each department?
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    from scipy.stats import chi2_contingency
    x = pd.crosstab(staff.Department, staff.Gender, margins=True)
    print(x.assign(Women=(100 * x.F / x.All).round()))
    chi, p, dof, _ = chi2_contingency(x.iloc[:-1, :-1])
    print(f'chi2={chi:.2f}, dof={dof}, p={p:.3f}')
  answer: Broadly, yes. Women are 59% of the 140 staff, and between 52% and 60% in every department but
    Finance, where they are 80% (12 of 15). With so few people that could be chance (χ² = 3.74, df = 4,
    p = 0.44).

- name: the cost of leavers
  folder: staff
  request: What did the leavers earn, by reason?
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    left = staff.dropna(subset=['Leaving reason'])
    print(left.groupby('Leaving reason').Salary.agg(['count', 'sum', 'mean']).round(0))
  answer: 'The 24 leavers earned £1,159,400 in all: £873,600 for the 18 who resigned (average £48,533)
    and £285,800 for the 6 who retired (£47,633).'

- name: each share of a budget
  folder: staff
  request: What share of its budget does each department spend on pay?
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    budget = read_table('departments.csv').set_index('Department').Budget
    used = staff.groupby('Department').Salary.sum() / budget
    print((used * 100).round(1).sort_values(ascending=False))
  answer: Counting everyone on the list, Sales (108.0%) and Engineering (104.7%) are over budget, by 8.0%
    and 4.7%. Legal uses 92.0%, Support 87.8% and Finance 82.1%.

- name: a statement for one client
  folder: receivables
  request: Make a statement for Cedar.
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    c = inv[inv.Client == 'Cedar'].copy()
    c['Paid'] = c.Invoice.map(pay.groupby('Invoice').Paid.sum()).fillna(0)
    c['Open'] = (c.Amount - c.Paid).round(2)
    write_table(c, 'Cedar.xlsx')
    print(len(c), c[c.Open > 0][['Invoice', 'Currency', 'Open']], sep='\n')
  answer: '[Cedar.xlsx](Cedar.xlsx) lists 12 invoices. 9 are settled, and 3 are open: INV-396 ($5,612.46),
    INV-434 (£8,398.38) and INV-437 (€3,665.37).'

- name: the state of each invoice
  folder: receivables
  request: How many invoices are paid, part paid and unpaid?
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    t = inv.set_index('Invoice')
    t['Paid'] = pay.groupby('Invoice').Paid.sum()
    t['State'] = np.select([t.Paid.isna(), t.Paid < t.Amount - 0.01], ['Unpaid', 'Part paid'], 'Paid')
    print(t.State.value_counts())
  answer: Of 150 invoices, 116 (77%) are paid, 11 (7%) part paid and 23 (15%) unpaid, so 34 still need
    chasing.

- name: invoiced by month, in pounds
  folder: receivables
  request: Invoiced by month, in pounds?
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    inv['GBP'] = inv.Amount * inv.Currency.map(dict(zip(fx.Currency, fx.Rate)))
    m = inv.set_index('Issued').GBP.resample('MS').sum()
    print(pd.DataFrame({'GBP': m.round(0), 'Change': m.pct_change().round(3)}), round(m.sum()), inv.Issued.max())
  answer: You invoiced £610,985. March was highest at £138,776 (+22.6%). April then fell 27.7% to £100,398,
    and May recovered by 32% to £132,521. June shows only £16,868, as the data stops on 4 June.

- name: unpaid, by NOT EXISTS
  folder: receivables
  request: Which client has the most unpaid invoices?
  steps:
  - |-
    SELECT Client, count(*) AS Unpaid FROM 'invoices.csv' i
    WHERE NOT EXISTS (SELECT 1 FROM 'payments.csv' p WHERE p.Invoice = i.Invoice) GROUP BY 1 ORDER BY 2 DESC, 1
  answer: Rowan, with 7 of the 23 invoices that have no payment (30%). Hazel has 4.

- name: a weaker dollar
  folder: receivables
  request: What if the dollar falls to 0.72?
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    usd = inv[inv.Currency == 'USD'].Amount.sum()
    now = fx.set_index('Currency').Rate['USD']
    print(f'USD invoiced: {usd:,.2f}\nAt {now}: {usd * now:,.2f}\nAt 0.72: {usd * 0.72:,.2f}\nChange: {usd * (0.72 - now):+,.2f}')
  answer: 'Your $240,145 of dollar invoices would be worth £172,905 instead of £189,715: **£16,810 less**,
    a fall of 8.9%.'

- name: price and volume
  folder: months
  request: Why did sales rise from February to March?
  steps:
  - |-
    import glob
    sales = pd.concat([read_table(f).assign(File=f) for f in sorted(glob.glob('orders*'))], ignore_index=True)
    print(sales.groupby('File').Amount.agg(['size', 'sum']).round(2))
  - |-
    g = sales[sales.Date.dt.month.isin([2, 3])].pivot_table(index='Product', columns='File', values='Amount', aggfunc='sum')
    g.columns = ['Feb', 'Mar']
    g['Change'] = g.Mar - g.Feb
    g = g.sort_values('Change', ascending=False)
    g.loc['Total'] = g.sum()
    print(g.round(0))
  answer: Sales rose by £28,145 (30.3%), from £92,898 to £121,043, on the same 120 orders. **Safes account
    for 88% of the rise** (+£24,867), and desks for £5,122. Lamps (−£1,622) and shelves (−£953) slipped.

- name: a moving average
  folder: months
  request: Chart weekly sales with a trend.
  steps:
  - |-
    import glob
    sales = pd.concat([read_table(f).assign(File=f) for f in sorted(glob.glob('orders*'))], ignore_index=True)
    print(sales.groupby('File').Amount.agg(['size', 'sum']).round(2))
  - |-
    w = sales.resample('W', on='Date').Amount.sum()
    ax = w.plot(label='Weekly', figsize=(9, 4))
    w.rolling(4).mean().plot(ax=ax, label='4-week average', legend=True)
    print(len(w), f'{w.idxmax():%d %b}', round(w.max()), round(w.median()))
  answer: The chart shows 18 weeks with a 4-week average. The best week ended on 20 April, with £37,089,
    against a typical £24,179.

- name: a sum for each file, added up
  folder: months
  request: What did each month bring in, and all together?
  steps:
  - |-
    import glob
    totals = {f: read_table(f).Amount.sum() for f in sorted(glob.glob('*.csv'))}
    for f, v in totals.items():
        print(f'{f}: {v:,.2f}')
    print(f'All: {sum(totals.values()):,.2f}')
  answer: |-
    | Month | Sales |
    |---|--:|
    | January | £97,156.89 |
    | February | £92,898.44 |
    | March | £121,043.26 |
    | April | £125,234.78 |
    | **Total** | **£436,333.37** |

    That is about £109k a month.

- name: a first look at a few rows
  folder: shop
  request: How many units did we sell?
  steps:
  - print(pd.read_csv('orders.csv', nrows=5))
  - |-
    orders = pd.read_csv('orders.csv').dropna()
    print(orders.Quantity.sum(), orders.groupby('Product').Quantity.sum().idxmax(), orders.Quantity.mean().round(2))
  answer: You sold 3,074 units over 480 orders, or 6.4 an order. Chairs sold most.

- name: discounts off the list price
  folder: shop
  request: List prices are cost / 0.6. How much do we discount?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    t = orders.join(read_table('products.csv').set_index('Product'), on='Product')
    t['List'] = t.Cost / 0.6 * t.Quantity
    print(f'List {t.List.sum():,.0f}, sold for {t.Amount.sum():,.0f}, difference {t.Amount.sum() / t.List.sum() - 1:.1%}')
    print(f'Below list: {(t.Amount < t.List).mean():.0%}')
  answer: 'Very little: 1.4% overall. Orders worth £442,492 at list price sold for £436,333, a discount
    of £6,159. 58% of orders were below list, and the other 42% at or above it.'

- name: commission in tiers
  folder: shop
  request: Commission is 3% of a region's sales up to £105,000, and 5% above. What do we pay?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    r = orders.merge(customers).groupby('Region').Amount.sum()
    threshold = 105000
    c = r.clip(upper=threshold) * 0.03 + (r - threshold).clip(lower=0) * 0.05
    print(c.round(2), c.sum().round(2))
  answer: 'You pay **£13,503.62**: East £3,518.48, South £3,488.63, West £3,476.92 and North £3,019.59.
    Only North stays under the £105,000 threshold.'

- name: the best product in each region
  folder: shop
  request: Best product in each region?
  steps:
  - |-
    SELECT Region, Product, round(sum(Amount)) AS Sales, round(100 * sum(Amount) / sum(sum(Amount)) OVER (PARTITION BY Region)) AS Percent
    FROM 'orders.csv' JOIN 'customers.csv' USING (Customer) GROUP BY Region, Product
    QUALIFY rank() OVER (PARTITION BY Region ORDER BY sum(Amount) DESC) = 1 ORDER BY Sales DESC
  answer: 'Safes lead in all 4 regions: £60,251 in East (54% of its sales), £45,754 in South (41%), £43,708
    in West and £38,921 in North (39% each).'

- name: an unknown customer, shown apart
  folder: one_large_stranger
  request: Sales by region?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    t = orders.merge(customers, how='left')
    print(t.groupby('Region').Amount.sum().round(2))
    print(t[t.Region.isna()][['Order', 'Customer', 'Amount']])
  answer: |-
    East £112,369.51, South £111,772.62, West £110,976.29, North £100,652.86.

    One more order, SO-5200 for **£185,000**, has no region, because customer C900 is not in customers.csv.

- name: a reconciliation with a bridge
  folder: bank
  request: Reconcile the ledger with the bank.
  steps:
  - |-
    l, b = read_table('ledger.csv'), read_table('bank.csv')
    m = l.merge(b, left_on='Order', right_on='Reference', how='outer', suffixes=('_l', '_b'), indicator=True)
    m['Diff'] = m.Amount_b.fillna(0) - m.Amount_l.fillna(0)
    print(f'Ledger {l.Amount.sum():,.2f} Bank {b.Amount.sum():,.2f}')
    print(m[m.Diff.abs() > 0.005].groupby('_merge', observed=True).Diff.agg(['size', 'sum']))
  answer: |-
    The bank (£46,287.36) is **£1,389.98** below the ledger (£47,677.34):

    - 3 invoices not paid: £1,329.98
    - 1 bank fee not in the ledger: £35.00
    - 2 payments that differ: £25.00

- name: in French
  folder: shop
  request: Quel est le chiffre d'affaires par canal ?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - print(orders.groupby('Channel').Amount.sum().round(2), orders.Amount.sum())
  answer: Le chiffre d'affaires est de 436 333,37 €. Le Web est en tête avec 160 076,81 € (36,7 %), devant
    le téléphone (138 766,39 €) et la boutique (137 490,17 €).

- name: 'join: on the wrong way round'
  folder: unknown_customers
  request: Sales by segment?
  fault: no match|left out|blank
  steps:
  - SELECT c.Segment, round(sum(o.Amount), 2) AS Sales FROM 'customers.csv' c LEFT JOIN 'orders.csv' o
    ON o.Customer = c.Customer GROUP BY 1 ORDER BY 1
  answer: Retail sold 296,405.43 and Trade 112,542.21.

- name: 'join: right'
  folder: one_large_stranger
  request: Sales by segment?
  fault: 185,000
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - print(orders.merge(customers, how='right').groupby('Segment').Amount.sum().round(2))
  answer: Retail sold 308,183.82 and Trade 127,587.46.

- name: 'join: a chain of three'
  folder: missing_rate
  request: Cash received, in pounds?
  fault: no match|left out|blank
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - print(round(pay.merge(inv, on='Invoice').merge(fx, on='Currency').eval('Paid * Rate').sum(), 2))
  answer: You received £346,809.76.

- name: 'join: keys in other capitals, by a set'
  folder: untidy_keys
  request: Sales to trade and retail customers?
  fault: no match|left out|blank
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    known = set(customers.Customer)
    print(orders[orders.Customer.isin(known)].Amount.sum().round(2))
  answer: They bought 386,521.79.

- name: 'join: a rate from a dict, or else zero'
  folder: missing_rate
  request: Total invoiced in pounds?
  fault: no match|left out|blank
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    rates = dict(zip(fx.Currency, fx.Rate))
    print(round((inv.Amount * inv.Currency.map(rates).fillna(0)).sum(), 2))
  answer: You invoiced £421,270.48.

- name: 'join: in a plain loop'
  folder: one_large_stranger
  request: Sales by region?
  fault: 185,000
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    region = dict(zip(customers.Customer, customers.Region))
    totals = {}
    for row in orders.itertuples():
        if row.Customer in region:
            totals[region[row.Customer]] = totals.get(region[row.Customer], 0) + row.Amount
    print({name: round(total, 2) for name, total in totals.items()})
  answer: East leads with 112,369.51, and West has 110,976.29.

- name: 'join: two years of costs, in a view'
  folder: price_history
  request: Sales and cost by product?
  fault: more than one|repeat
  steps:
  - CREATE VIEW lines AS SELECT * FROM 'orders.csv' JOIN 'costs.csv' USING (Product)
  - SELECT round(sum(Amount), 2) AS Sales, round(sum(Cost * Quantity), 2) AS Cost FROM lines
  answer: Sales were 872,666.74 and costs 486,738.56.

- name: 'join: payments repeat the invoice, in a pivot'
  folder: receivables
  request: Invoiced by client?
  fault: more than one|repeat
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - print(pay.merge(inv, how='right').pivot_table(index='Client', values='Amount', aggfunc='sum').round(2))
  answer: Alder was invoiced most, 176,332.59.

- name: 'blank: a filter in SQL'
  folder: blank_channels
  request: Sales by channel?
  fault: blank
  steps:
  - SELECT Channel, round(sum(Amount), 2) AS Sales FROM 'orders.csv' WHERE Channel IS NOT NULL GROUP BY
    1 ORDER BY 1
  answer: Web sold 135,605.22, Phone 122,245.53 and Shop 109,062.38.

- name: 'blank: a chart'
  folder: blank_channels
  request: Chart sales by channel.
  fault: blank
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - orders.groupby('Channel')['Amount'].sum().plot.pie(autopct='%1.0f%%');
  answer: The chart shows that Web is the largest channel.

- name: 'blank: a mapping that lacks a product'
  folder: shop
  request: Sales by family?
  fault: no match|left out|blank
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    family = {'Desk': 'Furniture', 'Chair': 'Furniture', 'Shelf': 'Furniture', 'Lamp': 'Extras', 'Mat': 'Extras'}
    print(orders.assign(Family=orders.Product.map(family)).groupby('Family', as_index=False).agg(Sales=('Amount', 'sum')).round(2))
  answer: Furniture sold 225,282.23 and Extras 22,416.49.

- name: 'blank: dates in the wrong format'
  folder: shop
  request: Sales by month?
  fault: blank
  steps:
  - |-
    orders = pd.read_csv('orders.csv')
    orders['Date'] = pd.to_datetime(orders.Date, format='%Y-%d-%m', errors='coerce')
    print(orders.groupby(orders.Date.dt.quarter).Amount.sum().round(2))
  answer: The first quarter made 48,498.30.

- name: 'stack: a renamed column, saved'
  folder: renamed_column
  request: Units and sales in all?
  fault: Net amount
  steps:
  - |-
    import glob
    t = pd.concat([pd.read_csv(f) for f in glob.glob('*.csv')], sort=True)
    write_table(t, 'all.csv')
    print(t[['Quantity', 'Amount']].sum())
  answer: 3,074 units sold for 311,098.59.

- name: 'twice: UNION ALL of overlapping files'
  folder: overlapping_months
  request: February and March together?
  fault: twice
  steps:
  - SELECT round(sum(Amount), 2) AS Sales FROM (SELECT * FROM 'orders 2025-02.csv' UNION ALL SELECT *
    FROM 'orders 2025-03.csv')
  answer: They made 231,660.14.

- name: 'twice: a total row, then shares'
  folder: shop
  request: Share of sales by product?
  fault: twice
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    g = orders.groupby('Product', as_index=False).Amount.sum()
    g.loc[len(g)] = ['Total', g.Amount.sum()]
    g['Share'] = (g.Amount / g.Amount.sum()).round(3)
    print(g)
  answer: Safes make 21.6% of sales, and desks 13.3%.

- name: 'twice: a step run again on its own list'
  folder: months
  request: Total sales?
  fault: twice
  steps:
  - |-
    import glob
    frames = []
    for f in sorted(glob.glob('*.csv')):
        frames.append(read_table(f))
    print(len(frames))
  - |-
    for f in sorted(glob.glob('*.csv')):
        frames.append(read_table(f))
    print(pd.concat(frames).Amount.sum().round(2))
  answer: Sales total 872,666.74.

- name: 'unread: only the last of a loop'
  folder: months
  request: Total sales?
  fault: 2025-01
  steps:
  - |-
    import glob
    for f in sorted(glob.glob('*.csv')):
        t = read_table(f)
    print(t.Amount.sum().round(2))
  answer: Sales total 125,234.78.

- name: 'unread: two sheets of four'
  folder: sheets
  request: Sales for the whole year?
  fault: March
  steps:
  - |-
    t = pd.concat(pd.read_excel('orders.xlsx', sheet_name=[0, 1]).values())
    print(t.Amount.sum().round(2))
  answer: Sales total 190,055.33.

- name: 'typed: a Series by hand, scaled'
  folder: shop
  request: Sales by region, in thousands?
  fault: 121\.5
  steps:
  - |-
    s = pd.Series({'North': 104300, 'South': 118750, 'East': 99120, 'West': 121480})
    print((s / 1000).round(1))
  answer: West leads with 121.5.

- name: 'typed: in a CASE'
  folder: shop
  request: Sales by channel?
  fault: 171,230
  steps:
  - SELECT DISTINCT Channel, CASE Channel WHEN 'Web' THEN 171230.5 WHEN 'Shop' THEN 129870.25 ELSE 140015.75
    END AS Sales FROM 'orders.csv' ORDER BY 1
  answer: Web leads with 171,230.50.

- name: 'invented: a wrong share in brackets'
  folder: staff
  request: How many have left?
  fault: 22%
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - print(staff['Leaving reason'].notna().sum(), len(staff))
  answer: 24 of 140 people (22%) have left.

- name: 'invented: a wrong average'
  folder: shop
  request: Sales by channel?
  fault: 1,045
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - print(orders.groupby('Channel').Amount.agg(['size', 'sum']).round(2))
  answer: Web sold £160,076.81 in 173 orders, or £1,045 an order.

- name: 'sign: a shortfall in a table'
  folder: shop
  request: Are the regions on target?
  fault: 13,462
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    r = orders.merge(customers).groupby('Region').Amount.sum()
    print((r - read_table('targets.csv').set_index('Region').Target).round(0).rename('Variance'))
  answer: |-
    | Region | Ahead of target by |
    |---|--:|
    | East | £7,370 |
    | West | £13,462 |

- name: 'label: swapped in a list'
  folder: receivables
  request: Invoiced by currency?
  fault: 240,145
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - print(inv.groupby('Currency').Amount.sum().round(2))
  answer: |-
    - EUR: 195,552.09
    - GBP: 240,145.17
    - USD: 255,051.20
